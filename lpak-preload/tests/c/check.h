/* What the shim's test programs share. Each runs in a folder with the tree that tests/it/shim/mod.rs describes. */
#include "../../../internal/lpak-testing/c/check.h"

#define HELLO "assets/hello.txt"
#define HELLO_TEXT "hello world\n"
#define HELLO_SIZE 12
/* Byte i of it is i % 251. */
#define BIG "assets/sub/big.bin"
#define BIG_SIZE 200000

static inline int is_hello(int fd) { return holds(fd, HELLO_TEXT); }
