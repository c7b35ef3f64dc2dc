// Preloaded into R. ranger starts and joins a set of threads for each stage of a fit, and its last
// stage computes the importance, so this times that stage without the noise of the others.
#include <dlfcn.h>
#include <pthread.h>

#include <chrono>

static std::chrono::steady_clock::time_point start, end;
static int running_thread_count = 0;

#define ORIGINAL(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*), void* argument) noexcept {
    if (running_thread_count++ == 0) start = std::chrono::steady_clock::now();
    return ORIGINAL(pthread_create)(thread, attributes, routine, argument);
}

int pthread_join(pthread_t thread, void** result) {
    int status = ORIGINAL(pthread_join)(thread, result);
    running_thread_count = 0;
    end = std::chrono::steady_clock::now();
    return status;
}

extern "C" void last_stage(double* seconds) { *seconds = std::chrono::duration<double>(end - start).count(); }
