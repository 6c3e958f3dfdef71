/* Makes seeded random libc calls on the tree, and prints each result: random_calls SEED STEPS NAME...
 * It leaves out what filesystems differ in: descriptor and inode numbers, the order of a listing, a folder's size. */
#include "check.h"
#include <ftw.h>
#include <glob.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#define SLOTS 6
#define PICK(type, ...) ((type[]){__VA_ARGS__})[below(sizeof((type[]){__VA_ARGS__}) / sizeof(type))]
#define SHOW(call) (errno = 0, show(#call, (long)(call)))

static int descriptors[SLOTS], name_count;
static FILE *streams[SLOTS];
static char **names, top[PATH_MAX], buffer[70000];
static unsigned long total;

static unsigned below(unsigned limit) { return random() % limit; }

static long show(const char *call, long result) {
    printf("%s = %ld, errno %d\n", call, result, result < 0 ? errno : 0);
    return result;
}

static unsigned long hash(const void *bytes, long size) {
    unsigned long sum = 5381;
    for (long i = 0; i < size; i++) sum = sum * 33 + ((const unsigned char *)bytes)[i];
    return sum;
}

static void show_bytes(const void *bytes, long size) { printf("bytes %lx\n", hash(bytes, size)); }

static void show_text(const char *text) { printf("text %s, errno %d\n", text ? text : "none", text ? 0 : errno); }

static void show_status(long outcome, const struct stat *status) {
    if (outcome == 0) printf("mode %o, size %ld\n", status->st_mode & (S_IFMT | 0500), S_ISDIR(status->st_mode) ? 0 : status->st_size);
}

/* A name of the tree, a part of one or a wrong one, spelled in some way. It never leads above the tree's parent. */
static const char *any_path(void) {
    static char path[2 * PATH_MAX];
    char *name = strdupa(names[below(name_count)]), *slash = strrchr(name, '/');
    if (slash && !below(3)) *slash = 0;
    const char *start = PICK(const char *, top, top, top, "", "./", "tree/");
    if (start != top && strchr(name, '/') && !below(2)) name = strchr(name, '/') + 1;
    snprintf(path, sizeof path, "%s%s%s", start, name, PICK(const char *, "", "", "", "", "", "", "/", "/.", "/..", "//a", "/../b", "x"));
    printf("path %s\n", path);
    return path;
}

static size_t any_size(void) { return PICK(size_t, 0, 1, 7, 300, 4096, 69000); }

static off_t any_offset(void) { return PICK(off_t, -20, -1, 0, 0, 1, 16, 4096, 65536, 700000); }

static int is_folder(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
}

static void keep(int *slot, int fd) {
    show("descriptor", fd < 0 ? -1 : 0);
    if (fd >= 0) close(*slot), *slot = fd;
}

static int add_up(const char *path, const struct stat *status, int kind, struct FTW *position) {
    total += hash(path, strlen(path)) * (1 + kind + position->level + position->base + (kind == FTW_F ? status->st_size : 0));
    return 0;
}

static void list(DIR *folder) {
    if (show("listing", folder ? 0 : -1) < 0) return;
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));) total += hash(entry->d_name, strlen(entry->d_name)) * entry->d_type;
    rewinddir(folder);
    closedir(folder);
}

static void use_path(int *slot) {
    struct stat status;
    glob_t matches;
    const char *path = any_path();
    int flags = PICK(int, 0, 0, 0, O_CLOEXEC, O_NONBLOCK, O_DIRECTORY, O_NOFOLLOW), choice = below(4);
    switch (below(13)) {
    case 0 ... 2: keep(slot, open(path, flags)); break;
    case 3: keep(slot, openat(descriptors[choice], path, flags)); break;
    case 4: show_status(SHOW(stat(path, &status)), &status); break;
    case 5: show_status(SHOW(fstatat(*slot, path, &status, AT_SYMLINK_NOFOLLOW)), &status); break;
    case 6: SHOW(access(path, choice ? R_OK : X_OK)); break;
    case 7: SHOW(readlink(path, buffer, 9)); break;
    case 8: show_text(realpath(path, buffer)); break;
    case 9: SHOW(chdir(path)), show_text(getcwd(buffer, choice ? PATH_MAX : 5)); break;
    case 10: list(opendir(path)); break;
    case 11: SHOW(nftw(path, add_up, 8, choice & 1 ? FTW_DEPTH : FTW_PHYS)); break;
    default:
        snprintf(buffer, sizeof buffer, "%s*", path);
        if (SHOW(glob(buffer, GLOB_MARK, NULL, &matches)) != 0) break;
        for (size_t i = 0; i < matches.gl_pathc; i++) show_text(matches.gl_pathv[i]);
        globfree(&matches);
    }
}

static void read_in_child(int fd) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) show_bytes(buffer, SHOW(read(fd, buffer, 5))), fflush(stdout), _exit(0);
    CHECK(succeeds(child));
}

static void map(int fd, off_t offset) {
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size <= offset) return;
    char *view = mmap(NULL, status.st_size - offset, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, offset);
    CHECK(view != MAP_FAILED);
    show_bytes(view, (status.st_size - offset + 4095) & ~4095);
    view[0]++;
    munmap(view, status.st_size - offset);
}

static void use_descriptor(int *slot) {
    struct stat status;
    struct pollfd poller = {*slot, POLLIN, 0};
    size_t size = any_size();
    off_t offset = any_offset();
    int fd = *slot, *other = &descriptors[below(SLOTS)], whence = below(3), waiting;
    switch (below(20)) {
    case 0 ... 4: show_bytes(buffer, SHOW(read(fd, buffer, size))); break;
    case 5: show_bytes(buffer, SHOW(pread(fd, buffer, size, offset))); break;
    case 6: show_bytes(buffer, SHOW(readv(fd, (struct iovec[]){{buffer, 3}, {buffer + 3, size}}, 2))); break;
    case 7 ... 9: if (!is_folder(fd)) SHOW(lseek(fd, offset, whence)); break;
    case 10: show_status(SHOW(fstat(fd, &status)), &status); break;
    case 11: keep(other, dup(fd)); break;
    case 12: if (*other >= 0) show("dup2", dup2(fd, *other) < 0 ? -1 : 0); break;
    case 13: SHOW(close(fd)), *slot = -1; break;
    case 14: SHOW(fcntl(fd, F_GETFD)), SHOW(fcntl(fd, F_GETFL) & (O_ACCMODE | O_NONBLOCK)), SHOW(isatty(fd)); break;
    case 15: SHOW(poll(&poller, 1, 0)), SHOW(poller.revents); break;
    case 16: if (!is_folder(fd) && SHOW(ioctl(fd, FIONREAD, &waiting)) == 0) SHOW(waiting); break;
    case 17: map(fd, whence * 4096); break;
    case 18: if (SHOW(fchdir(fd)) == 0) list(fdopendir(dup(fd))); break;
    default: if (!whence) read_in_child(fd);
    }
}

static void use_stream(FILE **slot) {
    FILE *stream = *slot;
    size_t size = any_size();
    off_t offset = any_offset();
    int whence = below(3), action = below(12);
    if (!stream || action == 0) {
        *slot = stream ? freopen(any_path(), "r", stream) : fopen(any_path(), "rb");
        if (show("stream", *slot ? 0 : -1) < 0) return;
        if (action > 8 && !whence) SHOW(setvbuf(*slot, NULL, _IONBF, 0));
        /* Asking would give it a descriptor, so a folder is told by what a read does. */
        if (SHOW(ungetc(fgetc(*slot), *slot)) < 0 && ferror(*slot)) fclose(*slot), *slot = NULL;
        return;
    }
    switch (action) {
    case 1 ... 3: show_bytes(buffer, SHOW(fread(buffer, 1, size, stream))); break;
    case 4: SHOW(ungetc(fgetc(stream), stream)); break;
    case 5 ... 6: SHOW(fseeko(stream, offset, whence)); break;
    case 7: SHOW(ftello(stream)), SHOW(feof(stream)), SHOW(ferror(stream)); break;
    case 8: rewind(stream); break;
    case 9: SHOW(fflush(stream)), SHOW(lseek(fileno(stream), 0, SEEK_CUR)); break;
    default: SHOW(fclose(stream)), *slot = NULL;
    }
}

int main(int count, char **arguments) {
    srandom(atoi(arguments[1]));
    names = arguments + 3, name_count = count - 3;
    CHECK(getcwd(top, sizeof top - 8));
    strcat(top, "/tree/");
    memset(descriptors, -1, sizeof descriptors);
    for (int step = atoi(arguments[2]); step--;) {
        unsigned slot = below(SLOTS), kind = below(3);
        if (kind == 0) use_path(&descriptors[slot]);
        if (kind == 1) use_descriptor(&descriptors[slot]);
        if (kind == 2) use_stream(&streams[slot]);
        printf("total %lx\n", total);
    }
}
