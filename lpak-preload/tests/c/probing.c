/* Prints those of its arguments that dlsym finds. */
#include "check.h"

int main(int count, char **names) {
    for (int at = 1; at < count; at++)
        if (dlsym(RTLD_DEFAULT, names[at])) puts(names[at]);
}
