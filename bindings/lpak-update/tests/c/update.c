/* update URL FOLDER KEY: the site has 1.0 on stable, and a beta that never comes. */
#include <lpak_update.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition) if (!(condition)) return printf("line %d: %s\n", __LINE__, lpak_updater_error(updater)), 1

int main(int count, char **words) {
    const lpak_offer *offer;
    uint64_t done = 0, total = 0, before = 0;
    lpak_updater *updater = count == 4 ? lpak_updater_new(words[1], words[2]) : NULL;
    CHECK(updater && !lpak_updater_new(NULL, "") && lpak_updater_wait(NULL) == LPAK_UPDATE_INVALID_INPUT);
    CHECK(lpak_updater_wait(updater) == LPAK_UPDATE_INVALID_INPUT && lpak_updater_begin(updater, 8) == LPAK_UPDATE_INVALID_INPUT);

    CHECK(!lpak_updater_check(updater, &offer) && offer->is_update && offer->is_required && offer->bytes == 300000);
    CHECK(!strcmp(offer->version, "1.0") && !strcmp(offer->installed_version, "") && !strcmp(offer->notes, "First!"));
    CHECK(!lpak_updater_begin(updater, 0));
    while (lpak_updater_progress(updater, &done, &total)) {
        CHECK(done >= before && done <= total);
        before = done;
    }
    CHECK(done == 300000 && total == done && !lpak_updater_wait(updater));
    CHECK(!lpak_updater_check(updater, &offer) && !offer->is_update && !strcmp(offer->installed_version, "1.0"));

    CHECK(!lpak_updater_channel(updater, "beta") && !lpak_updater_begin(updater, 0));
    do lpak_updater_progress(updater, NULL, &total); while (!total);
    lpak_updater_cancel(updater);
    CHECK(lpak_updater_wait(updater) == LPAK_UPDATE_CANCELLED);
    CHECK(!lpak_updater_channel(updater, "alpha") && lpak_updater_check(updater, &offer) == LPAK_UPDATE_NOT_FOUND && !offer);
    CHECK(!lpak_updater_channel(updater, "stable") && !lpak_updater_trust(updater, words[3]));
    CHECK(lpak_updater_check(updater, &offer) == LPAK_UPDATE_NOT_TRUSTED && strstr(lpak_updater_error(updater), "unsigned"));
    lpak_updater_free(updater);

    updater = lpak_updater_new("http://127.0.0.1:1", words[2]);
    CHECK(lpak_updater_check(updater, &offer) == LPAK_UPDATE_OFFLINE);
    lpak_updater_free(updater);
    return puts("ok") < 0;
}
