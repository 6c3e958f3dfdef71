#include "check.h"

int main(void) {
    char text[256] = "";
    uint64_t id;
    lpak_bytes inner;
    lpak_mount_options options = {"assets", "mod", "mods", 0, NULL, NULL};
    lpak_vfs *vfs = lpak_vfs_new(NULL, 0, 0);
    CHECK(lpak_mount(vfs, "game.lpak", NULL, NULL) == LPAK_OK && lpak_mount(vfs, "mods/patch_1.lpak", NULL, &id) == LPAK_OK);
    CHECK(lpak_which(vfs, "assets/empty", describe, text) == LPAK_OK && !strcmp(text, "mods/patch_1.lpak:- game.lpak:0 "));
    CHECK(holds(vfs, "assets/hello.txt", "patched") && holds(NULL, "assets/hello.txt", "hello world\n"));
    CHECK(lpak_refresh(vfs, id) == LPAK_OK && lpak_unmount(vfs, id) == LPAK_OK && lpak_unmount(vfs, id) == LPAK_OK);

    CHECK(lpak_read(vfs, "assets/sub/inner.zip", &inner) == LPAK_OK);
    CHECK(lpak_mount_memory(vfs, "inner", inner.data, inner.size, &options, NULL) == LPAK_OK && holds(vfs, "mod/z", "zipped"));
    CHECK(lpak_unmount_group(vfs, "mods") == LPAK_OK && !holds(vfs, "mod/z", "zipped"));
    lpak_release(&inner);

    static const char pak[77] = "PACK\15\0\0\0\100\0\0\0!\x9b";
    lpak_mount_options encoded = {NULL, NULL, NULL, LPAK_ENCODING, "cp866", NULL};
    CHECK(lpak_mount_memory(vfs, "pak", pak, sizeof pak, &encoded, NULL) == LPAK_OK && holds(vfs, "\xd0\xab", ""));
    encoded.encoding = "klingon";
    FAILS(lpak_mount(vfs, "game.lpak", &encoded, NULL), LPAK_INVALID_INPUT, "klingon");

    memset(&options, 0, sizeof options);
    options.flags = LPAK_PACKAGE;
    CHECK(lpak_add_packages(vfs, "mods") == LPAK_OK && lpak_mount(vfs, "patch 1", &options, &id) == LPAK_OK);
    CHECK(holds(vfs, "assets/hello.txt", "patched") && lpak_unmount(vfs, id) == LPAK_OK);
    options.flags = LPAK_GAMEDIR;
    text[0] = 0;
    CHECK(lpak_mount(vfs, "mods", &options, NULL) == LPAK_OK && lpak_warnings(vfs, describe, text) == LPAK_OK && strstr(text, "cut.lpak"));
    CHECK(lpak_unmount_path(vfs, "mods") == LPAK_OK && holds(vfs, "assets/hello.txt", "hello world\n"));
    options.flags = LPAK_MODS;
    text[0] = 0;
    CHECK(lpak_mount(vfs, "no mods", &options, NULL) == LPAK_OK && lpak_mount(vfs, "mods", &options, &id) == LPAK_OK);
    CHECK(lpak_warnings(vfs, describe, text) == LPAK_OK && strstr(text, "skipped the mod"));
    CHECK(holds(vfs, "assets/hello.txt", "patched") && lpak_unmount(vfs, id) == LPAK_OK);
    options.flags = LPAK_OPTIONAL;
    CHECK(lpak_mount(vfs, "none.lpak", &options, NULL) == LPAK_OK);
    FAILS(lpak_mount(vfs, "mods/cut.lpak", &options, NULL), LPAK_DAMAGED, "cut.lpak");
    FAILS(lpak_mount(vfs, "other.lpak", NULL, NULL), LPAK_NOT_FOUND, "other.lpak");
    options.flags = LPAK_VERIFY;
    FAILS(lpak_mount(vfs, "game.lpak", &options, NULL), LPAK_INVALID_INPUT, "flag");

    FAILS(lpak_save(vfs, "saves/1", "a", 1), LPAK_READ_ONLY, "home");
    CHECK(lpak_set_home(vfs, "./home", 0) == LPAK_OK && lpak_save(vfs, "saves/1", "a", 1) == LPAK_OK);
    CHECK(lpak_append(vfs, "saves/1", "b", 1) == LPAK_OK && lpak_mkdir(vfs, "old") == LPAK_OK);
    CHECK(lpak_rename(vfs, "saves/1", "old/1") == LPAK_OK && holds(vfs, "old/1", "ab") && lpak_remove(vfs, "old/1") == LPAK_OK);
    FAILS(lpak_save(vfs, "assets/hello.txt", "a", 1), LPAK_READ_ONLY, "game.lpak");
    FAILS(lpak_save(vfs, "../out", "a", 1), LPAK_INVALID_NAME, "../out");
    lpak_vfs_free(vfs);
    return 0;
}
