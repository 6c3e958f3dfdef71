#include "check.h"
#include <wchar.h>

/* Without those of libraries, which come in as their code is first used. */
static long resident_pages(void) {
    long pages, of_files;
    FILE *status = fopen("/proc/self/statm", "r");
    CHECK(fscanf(status, "%*d %ld %ld", &pages, &of_files) == 2 && fclose(status) == 0);
    return pages - of_files;
}

static void use_streams(int count) {
    for (int i = 0; i < count; i++) {
        FILE *stream = fopen(HELLO, "r");
        if (i % 4 == 1) CHECK(fileno(stream) >= 0);
        if (i % 4 == 2) CHECK(freopen(HELLO, "r", stream) == stream);
        CHECK((i % 4 == 3 ? fgetwc(stream) : fgetc(stream)) == 'h' && fclose(stream) == 0);
        CHECK(closedir(opendir("assets/sub")) == 0);
    }
}

int main(void) {
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    use_streams(500);
    long before = resident_pages();
    use_streams(8000);
    CHECK(resident_pages() - before < 32);
}
