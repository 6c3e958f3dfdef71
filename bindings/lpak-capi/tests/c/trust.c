/* Takes the public key that signed game.lpak, and another. */
#include "check.h"

int main(int count, char **words) {
    const char *ours[] = {NULL, NULL}, *other[] = {NULL, NULL}, *none[] = {NULL}, *prefixes[] = {"assets/hello.txt", NULL};
    lpak_mount_options mod = {0};
    lpak_vfs *script;
    CHECK(count == 3);
    ours[0] = words[1];
    other[0] = words[2];

    CHECK(lpak_trust(NULL, NULL) == LPAK_INVALID_INPUT && lpak_trust(NULL, none) == LPAK_INVALID_INPUT);
    CHECK(lpak_trust(NULL, ours) == LPAK_OK);
    FAILS(lpak_mount(NULL, "mods/patch_1.lpak", NULL, NULL), LPAK_NOT_TRUSTED, "unsigned");
    mod.flags = LPAK_UNTRUSTED;
    CHECK(lpak_mount(NULL, "mods/patch_1.lpak", &mod, NULL) == LPAK_INVALID_INPUT);
    mod.untrusted = prefixes;
    CHECK(lpak_mount(NULL, "mods/patch_1.lpak", &mod, NULL) == LPAK_OK);
    CHECK(holds(NULL, "assets/empty", "") && holds(NULL, "assets/hello.txt", "patched"));

    CHECK(lpak_set_home(NULL, "./home", 0) == LPAK_OK);
    CHECK((script = lpak_writable_only_in(NULL, "scripts")) != NULL);
    CHECK(lpak_save(script, "scripts/state", "x", 1) == LPAK_OK);
    CHECK(lpak_save(script, "scripts/../save", "x", 1) != LPAK_OK && lpak_save(script, "save", "x", 1) == LPAK_READ_ONLY);
    CHECK(lpak_set_home(script, "./elsewhere", 0) == LPAK_READ_ONLY);
    lpak_vfs_free(script);

    FAILS(lpak_trust(NULL, other), LPAK_NOT_TRUSTED, "another key");
    CHECK(!lpak_exists("assets/hello.txt"));
    return 0;
}
