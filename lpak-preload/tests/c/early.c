#include "check.h"

extern int early_reads;
extern long allocations;

int main(void) {
    CHECK(early_reads == 1);
    struct stat status;
    long before = allocations;
    CHECK(close(open("/dev/null", O_RDONLY)) == 0 && stat("/usr", &status) == 0 && access("/usr/none", F_OK) == -1);
    CHECK(is_hello(open(HELLO, O_RDONLY)) && allocations == before);
}
