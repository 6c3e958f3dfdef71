/* What a hook must hand on untouched: the mode, the current version of a symbol, and errno. */
#include "check.h"
#include <glob.h>

int main(void) {
    struct stat status;
    umask(0);
    CHECK(fstat(open("made", O_CREAT | O_WRONLY, 0613), &status) == 0 && (status.st_mode & 0777) == 0613);
    CHECK(fstat(openat(AT_FDCWD, "assets/made", O_CREAT | O_WRONLY, 0651), &status) == 0 && (status.st_mode & 0777) == 0651);
    CHECK(fstat(open(".", O_TMPFILE | O_WRONLY, 0602), &status) == 0 && (status.st_mode & 0777) == 0602);
    CHECK(unlink("made") == 0 && unlink("assets/made") == 0);

    /* The first realpath refused NULL, and the first glob passed over a dangling link. */
    glob_t matches;
    CHECK(realpath("/proc/..", NULL));
    CHECK(symlink("nowhere", "dangling") == 0 && glob("dangling", 0, NULL, &matches) == 0 && unlink("dangling") == 0);

    errno = EDOM;
    int fd = open(HELLO, O_RDONLY);
    CHECK(fstat(fd, &status) == 0 && lseek(fd, 0, SEEK_SET) == 0 && is_hello(dup(fd)) && close(fd) == 0);
    CHECK(stat("assets/sub", &status) == 0 && access(HELLO, R_OK) == 0 && close(open("/dev/null", O_RDONLY)) == 0);
    DIR *folder = opendir("assets/sub");
    while (readdir(folder)) continue;
    CHECK(closedir(folder) == 0 && errno == EDOM);
}
