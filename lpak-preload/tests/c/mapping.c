#include "check.h"

int main(void) {
    const long page = sysconf(_SC_PAGESIZE);
    int fd = open(BIG, O_RDONLY);
    unsigned char *own = mmap(NULL, BIG_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0), byte;
    CHECK(own != MAP_FAILED && own[BIG_SIZE - 1] == (BIG_SIZE - 1) % 251);
    for (long at = BIG_SIZE; at % page; at++) CHECK(own[at] == 0);
    memset(own, 0xff, BIG_SIZE);
    unsigned char *other = mmap(NULL, page, PROT_READ, MAP_SHARED, fd, 2 * page);
    CHECK(other != MAP_FAILED && other[1] == (2 * page + 1) % 251 && pread(fd, &byte, 1, 2 * page + 1) == 1 && byte == other[1]);
    CHECK(mmap(own, page, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, page) == own && own[0] == page % 251 && own[page] == 0xff);
    CHECK(munmap(own, BIG_SIZE) == 0 && munmap(other, page) == 0 && pread(fd, &byte, 1, 5) == 1 && byte == 5);
    FAILS(mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), EACCES);
    FAILS(mmap(NULL, page, PROT_READ, MAP_PRIVATE, fd, 1), EINVAL);
    CHECK(!strcmp(mmap(NULL, HELLO_SIZE, PROT_READ, MAP_PRIVATE, open(HELLO, O_RDONLY), 0), HELLO_TEXT));
}
