#include "check.h"

static ino_t seen[64];
static int count;

static void compare(const char *folder) {
    DIR *stream = opendir(folder);
    for (struct dirent *entry; (entry = readdir(stream));) {
        char path[PATH_MAX], command[PATH_MAX + 100];
        struct stat by_path, by_descriptor, by_copy;
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        int fd = open(path, O_RDONLY);
        CHECK(stat(path, &by_path) == 0 && fstat(fd, &by_descriptor) == 0 && fstat(dup(fd), &by_copy) == 0);
        CHECK(by_path.st_ino == entry->d_ino && by_path.st_ino == by_descriptor.st_ino && by_path.st_ino == by_copy.st_ino);
        CHECK(by_path.st_dev == by_copy.st_dev && by_path.st_mode == by_copy.st_mode && by_path.st_mtime == by_copy.st_mtime);
        if (entry->d_name[0] == '.') continue;
        snprintf(command, sizeof command, "test \"$(stat -c%%i - %s | uniq)\" = %lu", path, by_path.st_ino);
        CHECK(dup2(fd, 0) == 0 && system(command) == 0);
        for (int i = 0; i < count; i++) CHECK(seen[i] != by_path.st_ino);
        seen[count++] = by_path.st_ino;
        if (entry->d_type == DT_DIR) compare(path);
    }
}

int main(void) {
    compare("assets");
    CHECK(count == 9);
}
