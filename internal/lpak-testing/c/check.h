/* What the test programs of the shim and the mount share. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (dprintf(2, "%s:%d: %s (errno %d)\n", __FILE__, __LINE__, #condition, errno), _exit(1)))
#define FAILS(call, code) (errno = 0, CHECK((long)(call) == -1 && errno == (code)))

#if !__GLIBC_PREREQ(2, 34)
#undef SYS_openat2
#define SYS_openat2 437
static inline int close_range(unsigned first, unsigned last, int flags) { return syscall(436, first, last, flags); }
#endif

/* A system call that the shim cannot see. */
static inline long unseen(long number, long first, long second) {
#ifdef __aarch64__
    register long call __asm__("x8") = number, outcome __asm__("x0") = first, next __asm__("x1") = second, flags __asm__("x2") = 0;
    __asm__ volatile("svc 0" : "+r"(outcome) : "r"(call), "r"(next), "r"(flags) : "memory");
    return outcome;
#else
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(0L) : "rcx", "r11", "memory");
    return number;
#endif
}

static inline int reads(int fd, const char *text) {
    char buffer[64];
    return read(fd, buffer, strlen(text)) == (ssize_t)strlen(text) && !memcmp(buffer, text, strlen(text));
}

/* Also closes it. */
static inline int holds(int fd, const char *text) {
    char end;
    return reads(fd, text) && read(fd, &end, 1) == 0 && close(fd) == 0;
}

static inline int has_line(FILE *stream, const char *text) {
    char line[64];
    return stream && fgets(line, sizeof line, stream) && !strcmp(line, text);
}

static inline int succeeds(pid_t child) {
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static inline int ends_with(const char *text, const char *end) {
    return text && strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}
