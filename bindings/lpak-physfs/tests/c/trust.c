#include "check.h"

static char bytes[300000];

int main(void) {
    CHECK(PHYSFS_init(NULL));
    FAILS(PHYSFS_mount("next.lpak", NULL, 0), PERMISSION);
    FAILS(PHYSFS_mount("mod.zip", NULL, 0), PERMISSION);
    FAILS(PHYSFS_mount("prefixed.zip", NULL, 0), PERMISSION);
    CHECK(PHYSFS_mount("base.lpak", NULL, 0) && holds("d/x", "old"));

    CHECK(PHYSFS_mount("altered.lpak", NULL, 0));
    PHYSFS_File *file = PHYSFS_openRead("d/big");
    CHECK(file != NULL);
    FAILS(PHYSFS_readBytes(file, bytes, sizeof bytes) != -1, CORRUPT);
}
