/* PhysicsFS with its default settings: physfs exists|read|mount LIST ARCHIVE */
#include "contender.h"
#include <physfs.h>

static const char *archive;

static void look_up(const char *name) { deliver(&(char){PHYSFS_exists(name) != 0}, 1); }

static void read_whole(const char *name) {
    PHYSFS_File *file = PHYSFS_openRead(name);
    REQUIRE(file);
    deliver(buffer, PHYSFS_readBytes(file, buffer, PHYSFS_fileLength(file)));
    PHYSFS_close(file);
}

static void mount_again(const char *unused) {
    uint64_t start = now();
    REQUIRE(unused && PHYSFS_unmount(archive));
    excluded += now() - start;
    REQUIRE(PHYSFS_mount(archive, NULL, 0));
}

int main(int count, char **words) {
    REQUIRE(count == 4 && PHYSFS_init(words[0]) && PHYSFS_mount(archive = words[3], NULL, 0));
    return serve(words[2], "", *words[1] == 'e' ? look_up : *words[1] == 'r' ? read_whole : mount_again);
}
