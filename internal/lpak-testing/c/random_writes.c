/* Makes seeded random changes to `tree`, and prints each result: random_writes SEED STEPS NAME...
 * The names are those that the tree starts with. It never removes one, or moves such a folder: a home refuses that. */
#include "check.h"
#include <ftw.h>
#include <libgen.h>
#include <sys/time.h>

#define SLOTS 4
#define PICK(type, ...) ((type[]){__VA_ARGS__})[below(sizeof((type[]){__VA_ARGS__}) / sizeof(type))]
#define SHOW(call) (errno = 0, show(#call, (long)(call)))

static int writers[SLOTS], name_count;
static char **names, top[PATH_MAX];
static unsigned long total;

static unsigned below(unsigned limit) { return random() % limit; }

static long show(const char *call, long result) {
    printf("%s = %d, errno %d\n", call, result < 0 ? -1 : 0, result < 0 ? errno : 0);
    return result;
}

static unsigned long hash(unsigned long sum, const void *bytes, long size) {
    for (long i = 0; i < size; i++) sum = sum * 33 + ((const unsigned char *)bytes)[i];
    return sum;
}

static void any_path(char *path, int is_absolute) {
    char *name = strdupa(names[below(name_count)]), *slash = strrchr(name, '/');
    if (slash && !below(3)) *slash = 0;
    if (!below(3)) name = PICK(char *, "new", "other", "new/x");
    const char *more = PICK(const char *, "", "", "", "", "", "", "", "", "2", "2", "/x", "/x", "/x/y");
    const char *tail = below(6) ? "" : PICK(const char *, "/", "/", "/.");
    sprintf(path, "%s%s%s%s", is_absolute ? top : "tree/", name, more, tail);
    printf("path %s\n", path);
}

enum origin { NEW, FILE_AT_START, FOLDER_AT_START };

static enum origin origin_of(const char *path) {
    char parent[PATH_MAX], whole[2 * PATH_MAX];
    if (!realpath(dirname(strdupa(path)), parent)) return NEW;
    sprintf(whole, "%s/%s", parent, basename(strdupa(path)));
    const char *name = whole + strlen(top);
    for (int i = 0; i < name_count; i++) {
        if (!strcmp(names[i], name)) return FILE_AT_START;
        if (!strncmp(names[i], name, strlen(name)) && names[i][strlen(name)] == '/') return FOLDER_AT_START;
    }
    return NEW;
}

static unsigned long describe(const char *path, const struct stat *status) {
    static char bytes[70000];
    long fields[] = {status->st_mode, 0, 0, 0}, size = 0;
    if (!S_ISDIR(status->st_mode)) fields[1] = status->st_size, fields[2] = status->st_nlink;
    if (S_ISLNK(status->st_mode)) size = readlink(path, bytes, sizeof bytes);
    if (S_ISREG(status->st_mode)) {
        int fd = open(path, O_RDONLY);
        CHECK((size = read(fd, bytes, sizeof bytes)) >= 0 && close(fd) == 0);
    }
    /* Only a time that was set here is the same in both runs. */
    if (!S_ISDIR(status->st_mode) && status->st_mtime < 1000) fields[3] = status->st_mtime;
    return hash(hash(hash(5381, path, strlen(path)), fields, sizeof fields), bytes, size);
}

static int add_up(const char *path, const struct stat *status, int kind, struct FTW *position) {
    CHECK(kind != FTW_NS && kind != FTW_DNR);
    total += describe(path, status);
    return 0;
}

static void open_to_write(const char *path) {
    int flags = PICK(int, O_WRONLY, O_RDWR, O_RDWR, O_RDONLY);
    flags |= PICK(int, 0, O_CREAT, O_CREAT, O_CREAT | O_EXCL, O_DIRECTORY);
    flags |= PICK(int, 0, 0, O_APPEND, O_TRUNC, O_NOFOLLOW);
    printf("flags %o\n", flags);
    int fd = SHOW(open(path, flags, 0660)), *slot = &writers[below(SLOTS)];
    if (fd < 0) return;
    /* A reader would not see the writes that come after a first copy. */
    if ((flags & O_ACCMODE) == O_RDONLY) close(fd);
    else SHOW(write(fd, "opened", 6)), close(*slot), *slot = fd;
}

static void use_stream(const char *path) {
    const char *mode = PICK(const char *, "w", "a", "r+", "a+", "wx");
    FILE *stream = fopen(path, mode);
    if (show(mode, stream ? 0 : -1) == 0) SHOW(fputs("streamed", stream)), SHOW(fclose(stream));
}

static int has_tail(const char *path) { return ends_with(path, "/") || ends_with(path, "/."); }

static int is_free(const char *path) {
    struct stat status;
    int is_missing = lstat(path, &status) != 0 && errno == ENOENT;
    return is_missing && !has_tail(path) && access(dirname(strdupa(path)), F_OK) == 0;
}

static void use_two_paths(const char *path) {
    char other[2 * PATH_MAX];
    struct stat status;
    any_path(other, below(2));
    int action = below(6), flags = PICK(int, 0, 0, 0, RENAME_NOREPLACE, RENAME_EXCHANGE);
    int is_sound = !has_tail(path) && lstat(path, &status) == 0 && (action != 0 || !S_ISDIR(status.st_mode));
    /* When both paths are wrong, either error is right. */
    if (!is_sound && (!is_free(other) || flags == RENAME_EXCHANGE)) return;
    if (action == 0 ? has_tail(path) : flags == RENAME_EXCHANGE && has_tail(other)) return;
    /* Kernels differ in which refusal comes first for a file onto the folder that holds it, with a slash. */
    if (action != 0 && has_tail(other) && access(other, F_OK) == 0 && !S_ISDIR(status.st_mode)) return;
    if (action == 0) SHOW(link(path, other));
    else if (origin_of(path) != FOLDER_AT_START && origin_of(other) != FOLDER_AT_START)
        printf("flags %d\n", flags), SHOW(renameat2(AT_FDCWD, path, AT_FDCWD, other, flags));
}

static void step(void) {
    char path[2 * PATH_MAX], target[2 * PATH_MAX];
    struct stat status;
    any_path(path, below(2));
    int number = below(40), writer = writers[below(SLOTS)];
    switch (below(22)) {
    case 0 ... 2: open_to_write(path); break;
    case 3: use_stream(path); break;
    case 4 ... 8: use_two_paths(path); break;
    case 9 ... 10: SHOW(mkdir(path, 0770)); break;
    case 11 ... 12: if (origin_of(path) == NEW) SHOW(unlink(path)); break;
    case 13: if (origin_of(path) == NEW) SHOW(rmdir(path)); break;
    case 14: SHOW(truncate(path, number < 10 ? 0 : number)); break;
    case 15: SHOW(chmod(path, 0700 | number)); break;
    case 16: SHOW(utimes(path, (struct timeval[]){{number, 0}, {number, 0}})); break;
    case 17: any_path(target, 1); if (number < 15 && !has_tail(target)) SHOW(symlink(target, path)); break;
    case 18: SHOW(access(path, W_OK)); break;
    case 19: SHOW(write(writer, "later", 5)); break;
    case 20: if (SHOW(stat(path, &status)) == 0) printf("status %lx\n", describe(path, &status)); break;
    default: if (SHOW(lstat(path, &status)) == 0) printf("status %lx\n", describe(path, &status));
    }
}

int main(int count, char **arguments) {
    srandom(atoi(arguments[1]));
    names = arguments + 3, name_count = count - 3;
    CHECK(getcwd(top, sizeof top - 8));
    strcat(top, "/tree/");
    memset(writers, -1, sizeof writers);
    for (int left = atoi(arguments[2]); left--;) {
        step();
        if (left % 8) continue;
        CHECK(nftw("tree", add_up, 8, FTW_PHYS) == 0);
        printf("total %lx\n", total);
    }
}
