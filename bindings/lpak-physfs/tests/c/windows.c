/* The drop-in on Windows, in a folder that has game.lpak. */
#include <physfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: code %d\n", __LINE__, PHYSFS_getLastErrorCode()), exit(1)))

static int holds(const char *name, const char *text) {
    char bytes[64] = "";
    PHYSFS_File *file = PHYSFS_openRead(name);
    return file && PHYSFS_readBytes(file, bytes, sizeof bytes - 1) > 0 && !strcmp(bytes, text) && PHYSFS_close(file);
}

int main(int count, char **arguments) {
    const char *preferences, *save = "saves/\xe6\x97\xa5";
    char **names;
    PHYSFS_File *file;
    PHYSFS_Stat status;
    CHECK(count && PHYSFS_init(arguments[0]) && !strcmp(PHYSFS_getDirSeparator(), "\\"));
    CHECK(!strcmp(strrchr(PHYSFS_getBaseDir(), '\\'), "\\") && !strcmp(strrchr(PHYSFS_getUserDir(), '\\'), "\\"));
    CHECK(PHYSFS_mount(".\\game.lpak", NULL, 1) && holds("assets/lines.txt", "a\r\nb\r\n"));
    CHECK(!PHYSFS_mount("none.zip", NULL, 1) && PHYSFS_getLastErrorCode() == PHYSFS_ERR_NOT_FOUND);

    CHECK((preferences = PHYSFS_getPrefDir("Studio", "Game")) && strstr(preferences, "\\Roaming\\Studio\\Game\\"));
    CHECK(PHYSFS_setWriteDir(preferences) && PHYSFS_mount(preferences, NULL, 0) && PHYSFS_mkdir("saves"));
    CHECK((file = PHYSFS_openWrite(save)) && PHYSFS_writeBytes(file, "1\n", 2) == 2 && PHYSFS_close(file));
    CHECK((file = PHYSFS_openAppend(save)) && PHYSFS_writeBytes(file, "2", 1) == 1 && PHYSFS_close(file));
    CHECK(holds(save, "1\n2") && PHYSFS_stat(save, &status) && status.filesize == 3 && status.modtime > 1600000000);
    CHECK((names = PHYSFS_enumerateFiles("saves")) && !strcmp(names[0], save + 6) && !names[1]);
    PHYSFS_freeList(names);
    CHECK(!PHYSFS_delete("saves") && PHYSFS_getLastErrorCode() == PHYSFS_ERR_DIR_NOT_EMPTY);
    CHECK(PHYSFS_delete(save) && PHYSFS_delete("saves") && (names = PHYSFS_getCdRomDirs()));
    PHYSFS_freeList(names);
    return !PHYSFS_deinit();
}
