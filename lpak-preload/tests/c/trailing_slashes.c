#include "check.h"

int main(void) {
    CHECK(mkdir("saves/", 0755) == 0 && close(creat("saves/1", 0644)) == 0);
    for (const char **file = (const char *[]){HELLO "/", "saves/1/", NULL}; *file; file++) {
        FAILS(open(*file, O_WRONLY | O_TRUNC), ENOTDIR);
        FAILS(open(*file, O_WRONLY | O_CREAT | O_EXCL, 0644), EISDIR);
        FAILS(access(*file, W_OK), ENOTDIR);
        FAILS(chmod(*file, 0600), ENOTDIR);
        FAILS(unlink(*file), ENOTDIR);
        FAILS(mkdir(*file, 0755), EEXIST);
        FAILS(rename(*file, "other"), ENOTDIR);
    }
    FAILS(open("saves/new/", O_WRONLY | O_CREAT, 0644), EISDIR);
    FAILS(rename(HELLO, "saves/"), ENOTDIR);
    FAILS(rmdir("saves/."), EINVAL);
    CHECK(rename("saves/", "moved/") == 0 && unlink("moved/1") == 0 && rmdir("moved/") == 0);
    CHECK(is_hello(open(HELLO, O_RDONLY)));
}
