/* Linked against the shim, with no LD_PRELOAD: plain calls see what the C API mounts. */
#include "check.h"
#include <lpak.h>

int main(void) {
    uint64_t id;
    CHECK(!getenv("LD_PRELOAD") && is_hello(open(HELLO, O_RDONLY)) && lpak_size(HELLO) == HELLO_SIZE);
    CHECK(lpak_mount(NULL, "mod.lpak", NULL, &id) == LPAK_OK);
    FILE *modded = fopen(HELLO, "r");
    CHECK(lpak_unmount(NULL, id) == LPAK_OK && is_hello(open(HELLO, O_RDONLY)) && has_line(modded, "modded\n"));

    CHECK(lpak_set_home(NULL, "./home", 1) == LPAK_OK);
    lpak_output *save = lpak_begin_save(NULL, HELLO);
    CHECK(lpak_output_write(save, "saved\n", 6) == LPAK_OK && is_hello(open(HELLO, O_RDONLY)));
    CHECK(lpak_finish(save) == LPAK_OK && has_line(fopen(HELLO, "r"), "saved\n"));
}
