#include "api/guard.h"

#include <pthread.h>

static pthread_mutex_t files = PTHREAD_MUTEX_INITIALIZER;

locale_t fewcast_locale_enter(void) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : (locale_t)0;
}

void fewcast_locale_leave(locale_t before) {
    if (before) freelocale(uselocale(before));
}

void fewcast_files_lock(void) {
    pthread_mutex_lock(&files);
}

void fewcast_files_unlock(void) {
    pthread_mutex_unlock(&files);
}
