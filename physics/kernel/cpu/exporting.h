// Marks what Python looks up in a library. All else is hidden.
#pragma once

#ifdef _WIN32
#define EVOGYM_EXPORT extern "C" __declspec(dllexport)
#else
#define EVOGYM_EXPORT extern "C" __attribute__((visibility("default")))
#endif
