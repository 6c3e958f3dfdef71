#include "check.h"
#include <libintl.h>
#include <locale.h>

static void *keep_translating(void *unused) {
    for (;;) gettext("Play");
    return unused;
}

int main(void) {
    /* Since glibc 2.39, nothing is translated in C.UTF-8. So that locale is loaded under another name. */
    CHECK(setenv("LOCPATH", "../locales", 1) == 0 && setlocale(LC_ALL, "xx_XX.UTF-8"));
    CHECK(setenv("LANGUAGE", "de_AT:fr", 1) == 0);
    CHECK(chdir("assets") == 0 && !strcmp(bindtextdomain("game", "locale"), "locale") && textdomain("game"));
    CHECK(!strcmp(gettext("Play"), "Play") && chdir("..") == 0);
    CHECK(!strcmp(gettext("Play"), "Spielen") && !strcmp(gettext("Quit"), "Quit"));

    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, keep_translating, NULL) == 0);
    for (int i = 0; i < 50; i++) {
        pid_t child = fork();
        if (child == 0) alarm(20), _exit(strcmp(gettext("Play"), "Spielen"));
        CHECK(succeeds(child));
    }
}
