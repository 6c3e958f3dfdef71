/* One call under each of its names. */
#include "check.h"
#include <sys/uio.h>

#ifdef __aarch64__
#define FIRST_VERSION "GLIBC_2.17"
#define LAYOUT 0
#else
#define FIRST_VERSION "GLIBC_2.2.5"
#define LAYOUT 1
#endif

/* The first argument is typed, since C23 has no functions with unspecified arguments. */
#define FIND(name) (dlsym(RTLD_DEFAULT, name) ?: dlvsym(RTLD_DEFAULT, name, FIRST_VERSION))
#define CALL(name, first, ...) ((int (*)(long, ...))FIND(name))((long)(first), __VA_ARGS__)

static struct stat status;

static int found_hello(long outcome) {
    int is_right = outcome == 0 && status.st_size == HELLO_SIZE && S_ISREG(status.st_mode);
    memset(&status, 0, sizeof status);
    return is_right;
}

int main(void) {
    int folder = open("assets", O_DIRECTORY), fd = open(HELLO, O_RDONLY);
    CHECK(is_hello(open64(HELLO, O_RDONLY)) && is_hello(openat64(folder, "hello.txt", O_RDONLY)));
    CHECK(is_hello(CALL("__open_2", HELLO, O_RDONLY)) && is_hello(CALL("__open64_2", HELLO, O_RDONLY)));
    CHECK(is_hello(CALL("__openat_2", folder, "hello.txt", O_RDONLY)));
    CHECK(is_hello(syscall(SYS_openat, folder, "hello.txt", O_RDONLY)));
#ifdef SYS_open
    CHECK(is_hello(syscall(SYS_open, HELLO, O_RDONLY)));
#endif
    CHECK(has_line(fopen64(HELLO, "rb"), HELLO_TEXT));

    CHECK(found_hello(stat64(HELLO, (void *)&status)) && found_hello(lstat64(HELLO, (void *)&status)));
    CHECK(found_hello(CALL("__xstat", LAYOUT, HELLO, &status)) && found_hello(CALL("__lxstat64", LAYOUT, HELLO, &status)));
    CHECK(found_hello(CALL("__fxstat", LAYOUT, fd, &status)) && found_hello(fstatat(fd, "", &status, AT_EMPTY_PATH)));
    CHECK(found_hello(syscall(SYS_newfstatat, folder, "hello.txt", &status, 0)) && found_hello(syscall(SYS_fstat, fd, &status)));
    struct statx extended;
    CHECK(statx(folder, "hello.txt", 0, STATX_SIZE, &extended) == 0 && extended.stx_size == HELLO_SIZE);
    CHECK(syscall(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_MODE, &extended) == 0 && S_ISREG(extended.stx_mode));
    CHECK(eaccess(HELLO, R_OK) == 0 && faccessat(folder, "sub", X_OK, 0) == 0);

    char text[PATH_MAX] = "";
    CHECK(CALL("__read_chk", fd, text, 2L, sizeof text) == 2 && CALL("__pread64_chk", fd, text + 2, 2L, 6L, 2L) == 2);
    CHECK(readv(fd, (struct iovec[]){{text + 4, 1}, {text + 5, 2}}, 2) == 3 && !strcmp(text, "hewollo"));
    CHECK(CALL("__realpath_chk", HELLO, text, sizeof text) && ends_with(text, HELLO));
    CHECK(syscall(SYS_getdents64, folder, text, sizeof text) > 48);

    CHECK(syscall(SYS_close, fd) == 0);
    FAILS(read(fd, text, 1), EBADF);
}
