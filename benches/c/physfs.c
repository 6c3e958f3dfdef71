/* A PhysicsFS program: physfs exists|list|read|mount LIST ARCHIVE [unchecked]
 * The last word turns off the checks for symlinks, which are on by default. */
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

static void list(const char *folder) {
    char **listed = PHYSFS_enumerateFiles(folder);
    for (char **name = listed; *name; name++) deliver(*name, strlen(*name));
    PHYSFS_freeList(listed);
}

static void mount_again(const char *unused) {
    uint64_t start = now();
    REQUIRE(unused && PHYSFS_unmount(archive));
    excluded += now() - start;
    REQUIRE(PHYSFS_mount(archive, NULL, 0));
}

int main(int count, char **words) {
    REQUIRE(count >= 4 && PHYSFS_init(words[0]) && PHYSFS_mount(archive = words[3], NULL, 0));
    PHYSFS_permitSymbolicLinks(count > 4);
    char mode = *words[1];
    return serve(words[2], "", mode == 'e' ? look_up : mode == 'l' ? list : mode == 'r' ? read_whole : mount_again);
}
