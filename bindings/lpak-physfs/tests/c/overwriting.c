#include "check.h"

static void write_over(const char *archive, const char *other) {
    size_t size;
    char *bytes = load(other, &size);
    PHYSFS_File *file = PHYSFS_openWrite(archive);
    CHECK(file && PHYSFS_writeBytes(file, bytes, size) == (PHYSFS_sint64)size && PHYSFS_close(file));
    free(bytes);
}

/* As cp does. */
static void empty(const char *path) { CHECK(fclose(fopen(path, "wb")) == 0); }

int main(void) {
    const char *archives[] = {"base.lpak", "mod.zip"};
    CHECK(PHYSFS_init(NULL) && PHYSFS_setWriteDir("."));
    for (size_t at = 0; at < COUNT(archives); at++) {
        char byte;
        CHECK(PHYSFS_mount(archives[at], NULL, 0));
        PHYSFS_File *file = PHYSFS_openRead("d/x");
        empty(archives[at]);
        CHECK(file && PHYSFS_exists("d/x"));
        FAILS(PHYSFS_readBytes(file, &byte, 1) > 0, CORRUPT);
        write_over(archives[at], "next.lpak");
        FAILS(PHYSFS_readBytes(file, &byte, 1) > 0, CORRUPT);
        CHECK(PHYSFS_close(file) && PHYSFS_unmount(archives[at]));
        CHECK(PHYSFS_mount(archives[at], NULL, 0) && holds("d/x", "new") && PHYSFS_unmount(archives[at]));
    }
}
