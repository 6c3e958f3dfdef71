/* Maps a compressed file many times. */
#include "check.h"

enum { SIZE = 8 << 20, MAPPINGS = 8 };

/* How many files in memory the process has mapped or open. */
static int copies(void) {
    char command[200];
    snprintf(command, sizeof command,
             "cd /proc/%d; { grep memfd: maps | awk '{print $5}'; find fd -lname '*memfd:*' | xargs -r stat -Lc %%i; } | sort -u | wc -l",
             getpid());
    FILE *count = popen(command, "r");
    int number;
    CHECK(count && fscanf(count, "%d", &number) == 1 && pclose(count) == 0);
    return number;
}

int main(void) {
    const long page = sysconf(_SC_PAGESIZE);
    const int before = copies();
    char *parts[MAPPINGS];
    for (int at = 0; at < MAPPINGS; at++) {
        int fd = open("zeros", O_RDONLY);
        parts[at] = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, SIZE - page);
        CHECK(parts[at] != MAP_FAILED && close(fd) == 0 && parts[at][0] == 0);
        parts[at][0] = 1;
    }
    CHECK(copies() == before + 1);
    for (int at = 0; at < MAPPINGS; at++) CHECK(munmap(parts[at], page) == 0);
    CHECK(copies() == before);
}
