#include "check.h"
#include <stdint.h>

enum { NO_SYMLINKS = 4, BENEATH = 8, IN_ROOT = 16 };

static int ruled(int folder, const char *path, uint64_t flags, uint64_t resolve) {
    uint64_t how[3] = {flags, 0, resolve};
    return syscall(SYS_openat2, folder, path, how, sizeof how);
}

int main(void) {
    char here[PATH_MAX], path[2 * PATH_MAX];
    int top = open("/", O_PATH), own = open(".", O_PATH);
    CHECK(getcwd(here, sizeof here) && snprintf(path, sizeof path, "%s/" HELLO, here) > 0);
    CHECK(ruled(top, here + 1, O_PATH, IN_ROOT) >= 0 && ruled(top, here, O_DIRECTORY, IN_ROOT) >= 0);
    CHECK(is_hello(ruled(top, path, O_RDONLY, IN_ROOT)) && is_hello(ruled(own, "/" HELLO, O_RDONLY, IN_ROOT)));
    CHECK(is_hello(ruled(own, HELLO, O_RDONLY, BENEATH | NO_SYMLINKS)));
    CHECK(holds(ruled(own, "assets/loose.txt", O_RDONLY, BENEATH), "from a folder\n"));
    FAILS(ruled(own, path, O_RDONLY, BENEATH), EXDEV);
    FAILS(ruled(own, "../program", O_RDONLY, BENEATH), EXDEV);
    FAILS(ruled(own, "assets/none", O_RDONLY, BENEATH), ENOENT);
    unlink("link");
    CHECK(symlink(".", "link") == 0 && ruled(own, "link", O_PATH, BENEATH) >= 0);
    FAILS(ruled(own, "link/" HELLO, O_RDONLY, NO_SYMLINKS), ELOOP);
}
