/* Preloaded, it stops a process once: it prints "paused", and waits for a byte on stdin. That is before the first open
 * of a path that ends in $PAUSE_AT_OPEN, or before the change to a folder whose number is $PAUSE_AT_CHANGE.
 * With $NO_HARD_LINKS, linkat fails as it does on FAT. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void pause_once(void) {
    static int has_paused;
    char byte;
    if (!has_paused++ && (write(1, "paused\n", 7) != 7 || read(0, &byte, 1) != 1)) abort();
}

int open64(const char *path, int flags, int mode) {
    const char *end = getenv("PAUSE_AT_OPEN");
    if (end && strlen(path) >= strlen(end) && !strcmp(path + strlen(path) - strlen(end), end)) pause_once();
    return ((int (*)(const char *, int, ...))dlsym(RTLD_NEXT, "open64"))(path, flags, mode);
}

/* The shim passes every open on under this name. */
int open(const char *path, int flags, int mode) __attribute__((alias("open64")));

#define CHANGE(name, parameters, arguments) \
    int name parameters { \
        count_change(); \
        if (getenv("NO_HARD_LINKS") && !strcmp(#name, "linkat")) return errno = EPERM, -1; \
        return ((int(*) parameters)dlsym(RTLD_NEXT, #name))arguments; \
    }

static void count_change(void) {
    static int count;
    const char *number = getenv("PAUSE_AT_CHANGE");
    if (number && ++count == atoi(number)) pause_once();
}

CHANGE(rename, (const char *from, const char *to), (from, to))
CHANGE(linkat, (int at, const char *from, int to_at, const char *to, int flags), (at, from, to_at, to, flags))
CHANGE(unlink, (const char *path), (path))
CHANGE(unlinkat, (int at, const char *path, int flags), (at, path, flags))
