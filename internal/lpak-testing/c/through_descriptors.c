/* Changes the mode and the time of each file through a descriptor that was opened to read. Prints which could be. */
#include "check.h"

int main(int count, char **names) {
    const struct timespec times[2] = {{1000, 0}, {1000, 0}};
    for (int at = 1; at < count; at++) {
        struct stat status;
        int fd = open(names[at], O_RDONLY);
        CHECK(fd >= 0);
        int is_changed = fchmod(fd, 0600) == 0 && futimens(fd, times) == 0;
        CHECK(stat(names[at], &status) == 0 && is_changed == (status.st_mtime == 1000 && (status.st_mode & 0777) == 0600));
        printf("%d", is_changed);
        if (unlink(names[at]) == 0) fchmod(fd, 0400);
    }
}
