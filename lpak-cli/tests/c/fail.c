/* Preloaded, it counts each call that changes a file, and fails the one whose number is $FAIL_AT. That kills the process.
 * With $DISK_IS_FULL, that call fails with ENOSPC instead, and so does each later one that needs room.
 * Writes count only with $COUNT_WRITES. Only paths with $FAIL_UNDER in them count. It makes the file $HAS_FAILED. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int fails(const char *path, int needs_room) {
    static _Atomic int count;
    if (!getenv("FAIL_AT") || !strstr(path, getenv("FAIL_UNDER"))) return 0;
    int past = ++count - atoi(getenv("FAIL_AT"));
    if (past == 0) close(open(getenv("HAS_FAILED"), O_CREAT | O_WRONLY, 0666));
    if (past == 0 && !getenv("DISK_IS_FULL")) raise(SIGKILL);
    if (past < 0 || (past > 0 && !needs_room)) return 0;
    return errno = ENOSPC;
}

#define CHANGE(name, parameters, arguments, path, needs_room) \
    int name parameters { return fails(path, needs_room) ? -1 : ((int(*) parameters)dlsym(RTLD_NEXT, #name))arguments; }

CHANGE(rename, (const char *from, const char *to), (from, to), to, 0)
CHANGE(unlink, (const char *path), (path), path, 0)
CHANGE(link, (const char *from, const char *to), (from, to), to, 1)
CHANGE(linkat, (int at, const char *from, int to_at, const char *to, int flags), (at, from, to_at, to, flags), to, 1)
CHANGE(mkdir, (const char *path, mode_t mode), (path, mode), access(path, F_OK) ? path : "", 1)
CHANGE(symlink, (const char *target, const char *path), (target, path), path, 1)

ssize_t write(int fd, const void *bytes, size_t size) {
    char link[40], path[4096] = "";
    sprintf(link, "/proc/self/fd/%d", fd);
    if (fd > 2 && getenv("COUNT_WRITES") && readlink(link, path, sizeof path - 1) > 0 && fails(path, 1)) return -1;
    return ((ssize_t(*)(int, const void *, size_t))dlsym(RTLD_NEXT, "write"))(fd, bytes, size);
}
