/* With each number of descriptors to spare, a listing is whole or says why not. `assets` has a real file too. */
#include "check.h"

static int count_names(DIR *folder) {
    if (!folder) return -1;
    int count = errno = 0;
    while (readdir(folder)) count++;
    return errno ? -1 : count;
}

int main(void) {
    int whole = count_names(opendir("assets")), folders[8], count = -1;
    CHECK(whole > 2 && access("assets/real", F_OK) == 0);
    for (int i = 0; i < 8; i++) folders[i] = open("assets", O_DIRECTORY);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    while (dup(2) >= 0) {}
    for (int i = 0; i < 8; close(63 - i++)) {
        count = count_names(fdopendir(folders[i]));
        CHECK(count == whole || (count < 0 && errno == EMFILE));
    }
    CHECK(count == whole);
}
