// A mock of libcuda with two GPUs, and of libnvrtc. It runs no kernel, and aborts on a call that CUDA forbids.
//
// Work completes immediately, unless it is ordered after `mock_block_stream`: then it stays queued until
// `mock_unblock_streams`. Environment variables select the versions, the architecture, the result of `cuInit`, and how
// many events and asynchronous allocations succeed.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

enum Status { SUCCESS = 0, OUT_OF_MEMORY = 2, NOT_READY = 600 };
enum CaptureMode { GLOBAL, THREAD_LOCAL, RELAXED };

struct Context {};

// A driver object. It has queued work while `blocked_epoch` equals `epoch`.
struct Object {
    Context* context;
    uint64_t blocked_epoch = 0;
    bool is_destroyed = false;
};
struct Stream : Object { bool is_capturing = false; };
struct Module : Object { std::string source; bool is_captured = false; };
struct Allocation { size_t bytes; Stream* upload_stream = nullptr; bool is_captured = false; };

static std::mutex mutex;
static Context contexts[2];
static Stream legacy_streams[2] = {{{contexts}}, {{contexts + 1}}};
static std::map<const void*, Allocation> allocations;
static std::map<const void*, uint64_t> call_counts;
static uint64_t epoch = 1;
static int capture_count;
static std::string last_source;
static std::vector<uint32_t> last_arguments;
static thread_local Context* current;
static thread_local int thread_capture_mode = GLOBAL;
static thread_local Stream per_thread_streams[2] = {{{contexts}}, {{contexts + 1}}};

#define REQUIRE(condition) \
    if (!(condition)) fprintf(stderr, "%s requires %s\n", __func__, #condition), abort()
// Defines a function that holds the lock and counts its calls.
#define API(name, parameters, ...)            \
    extern "C" int name parameters {          \
        std::lock_guard<std::mutex> _(mutex); \
        call_counts[__func__]++;              \
        __VA_ARGS__;                          \
        return SUCCESS;                       \
    }
// Fails after as many calls as `setting` allows.
#define LIMIT_CALLS(setting) if (call_counts[__func__] > (uint64_t)read_setting(setting, -1)) return OUT_OF_MEMORY

static int read_setting(const char* name, int fallback) { return getenv(name) ? atoi(getenv(name)) : fallback; }
static int get_driver_version() { return read_setting("MOCK_DRIVER_VERSION", 13000); }
static int get_nvrtc_version() { return read_setting("MOCK_NVRTC_VERSION", 13000); }
static bool is_queued(const Object* object) { return object->blocked_epoch == epoch; }
static void order_after(Object* later, const Object* earlier) { if (is_queued(earlier)) later->blocked_epoch = epoch; }
// Whether a call that is not stream-ordered is allowed. Every capture counts as one in the global mode.
static bool allows_unsafe_calls() { return capture_count == 0 || thread_capture_mode == RELAXED; }

static Stream* resolve_stream(Stream* handle) {
    REQUIRE(current);
    Stream* stream = !handle ? legacy_streams + (current - contexts)
                     : (uintptr_t)handle == 2 ? per_thread_streams + (current - contexts) : handle;
    REQUIRE(!stream->is_destroyed && stream->context == current);
    return stream;
}

static int get_attribute(int attribute) {
    int architecture = read_setting("MOCK_ARCHITECTURE", 90);
    std::map<int, int> values = {
        {13, 1980000},           // clock rate in kHz
        {16, 132},               // multiprocessors
        {36, 2619000},           // memory clock rate in kHz
        {37, 5120},              // memory bus width
        {75, architecture / 10}, // compute capability
        {76, architecture % 10},
        {81, 228 << 10},         // shared memory per multiprocessor
        {115, read_setting("MOCK_MEMORY_POOLS", 1)},
    };
    return values.at(attribute);
}

static void* allocate(size_t bytes) {
    void* address = aligned_alloc(256, (bytes + 255) / 256 * 256);
    allocations[address] = {bytes};
    return address;
}

static void deallocate(void* address) {
    REQUIRE(!allocations.at(address).is_captured);
    allocations.erase(address), free(address);
}

// Reads a launch's parameters according to the signature of the entry point, and checks their size.
static void read_arguments(Stream* stream, const std::string& source, void** parameters) {
    size_t start = source.rfind("seqpack_copy(");
    std::string signature = source.substr(start, source.find(')', start) - start);
    size_t regions = 0, words = 0, bytes = 16;
    const void* arguments = nullptr;
    if (size_t at = signature.find("Regions<"); at != signature.npos) {
        sscanf(&signature[at], "Regions<%zu, %zu>", &regions, &words);
        words += 2 * regions, bytes = 16 * regions + 4 * words, arguments = parameters[1];
    } else if (size_t at = signature.find('<'); at != signature.npos) {
        words = atoi(&signature[at + 1]), bytes += 4 * words, arguments = parameters[2];
    } else if (signature.find("const u32*") != signature.npos) {
        arguments = *(void**)parameters[2];
        auto& [base, allocation] = *std::prev(allocations.upper_bound(arguments));
        size_t offset = (const char*)arguments - (const char*)base;
        REQUIRE(offset < allocation.bytes);
        REQUIRE(!allocation.upload_stream || allocation.upload_stream == stream);
        allocation.is_captured |= stream->is_capturing, words = (allocation.bytes - offset) / 4;
    }
    static const size_t limit = get_driver_version() >= 12010 && get_nvrtc_version() >= 12010 ? 32764 : 4096;
    REQUIRE(bytes <= limit);
    last_arguments.assign((const uint32_t*)arguments, (const uint32_t*)arguments + words);
}

API(cuInit, (unsigned), return read_setting("MOCK_INIT_STATUS", SUCCESS))
API(cuDriverGetVersion, (int* version), *version = get_driver_version())
API(cuGetErrorName, (int, const char** name), *name = "MOCK_ERROR")
API(cuGetErrorString, (int, const char** text), *text = "mock error")
API(cuDeviceGetCount, (int* count), *count = 2)
API(cuDeviceGet, (int* device, int ordinal), *device = ordinal)
API(cuDeviceGetAttribute, (int* value, int attribute, int), *value = get_attribute(attribute))
API(cuDevicePrimaryCtxRetain, (Context** context, int device), *context = contexts + device)
API(cuDevicePrimaryCtxRelease_v2, (int))
API(cuCtxGetCurrent, (Context** context), *context = current)
API(cuCtxSetCurrent, (Context* context), current = context)
API(cuCtxSynchronize, (), REQUIRE(capture_count == 0); epoch++)
API(cuThreadExchangeStreamCaptureMode, (int* mode), std::swap(*mode, thread_capture_mode))

API(cuStreamCreate, (Stream** stream, unsigned), *stream = new Stream{{current}})
API(cuStreamDestroy_v2, (Stream* stream), resolve_stream(stream)->is_destroyed = true)
API(cuStreamIsCapturing, (Stream* stream, int* status), *status = resolve_stream(stream)->is_capturing)
API(cuStreamBeginCapture_v2, (Stream* stream, int), resolve_stream(stream)->is_capturing = true; capture_count++)
API(cuStreamEndCapture, (Stream* stream, void** graph),
    resolve_stream(stream)->is_capturing = false; capture_count--; *graph = nullptr)
API(cuStreamWaitEvent, (Stream* stream, Object* event, unsigned), order_after(resolve_stream(stream), event))
API(cuStreamSynchronize, (Stream* handle),
    Stream* stream = resolve_stream(handle);
    REQUIRE(allows_unsafe_calls() && !stream->is_capturing);
    for (auto& entry : allocations) if (entry.second.upload_stream == stream) entry.second.upload_stream = nullptr)

API(cuEventCreate, (Object** event, unsigned), LIMIT_CALLS("MOCK_MAX_EVENTS"); *event = new Object{current})
API(cuEventDestroy_v2, (Object* event), delete event)
API(cuEventQuery, (Object* event), REQUIRE(allows_unsafe_calls()); if (is_queued(event)) return NOT_READY)
API(cuEventRecord, (Object* event, Stream* handle),
    Stream* stream = resolve_stream(handle);
    REQUIRE(event->context == current && !stream->is_capturing);
    event->blocked_epoch = stream->blocked_epoch)

API(cuMemAlloc_v2, (void** address, size_t bytes), REQUIRE(allows_unsafe_calls()); *address = allocate(bytes))
API(cuMemAllocAsync, (void** address, size_t bytes, Stream* stream),
    LIMIT_CALLS("MOCK_MAX_ALLOCATIONS");
    REQUIRE(allows_unsafe_calls() && !resolve_stream(stream)->is_capturing); *address = allocate(bytes))
API(cuMemFree_v2, (void* address),
    REQUIRE(allows_unsafe_calls() && !allocations.at(address).upload_stream); deallocate(address))
API(cuMemFreeAsync, (void* address, Stream* stream),
    Stream* upload_stream = allocations.at(address).upload_stream;
    REQUIRE(allows_unsafe_calls() && (!upload_stream || upload_stream == resolve_stream(stream)));
    deallocate(address))
API(cuMemcpyHtoDAsync_v2, (void* dst, const void* src, size_t bytes, Stream* stream),
    REQUIRE(bytes <= allocations.at(dst).bytes && !resolve_stream(stream)->is_capturing);
    allocations.at(dst).upload_stream = resolve_stream(stream);
    memcpy(dst, src, bytes))

// `MOCK_RANGE_<code>` is a comma-separated list of a managed range's attribute values.
static int get_range_attributes(int** values, size_t* sizes, int* codes, size_t count, void*, size_t) {
    for (size_t i = 0; i < count; i++) {
        char* text = getenv(("MOCK_RANGE_" + std::to_string(codes[i])).c_str());
        REQUIRE(text);
        for (size_t j = 0; *text; j++, text += *text == ',') {
            REQUIRE(4 * j < sizes[i]);
            values[i][j] = strtol(text, &text, 10);
        }
    }
    return SUCCESS;
}

API(cuGetProcAddress_v2, (const char* name, void** function, int, uint64_t, void*),
    REQUIRE(!strcmp(name, "cuMemRangeGetAttributes")); *function = (void*)get_range_attributes)

// A module's image is its source, and its only function has the module's handle.
API(cuModuleLoadData, (Module** module, const char* image),
    REQUIRE(allows_unsafe_calls()); *module = new Module{{current}, image})
API(cuModuleGetFunction, (Module** function, Module* module, const char*), *function = module)
API(cuFuncSetAttribute, (Module*, int, int))
API(cuModuleUnload, (Module* module),
    REQUIRE(module->context == current && !module->is_destroyed);
    REQUIRE(!is_queued(module) && !module->is_captured && allows_unsafe_calls());
    module->is_destroyed = true, module->source = {})
API(cuLaunchKernel,
    (Module* module, unsigned blocks, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned shared_bytes,
     Stream* handle, void** parameters, void**),
    Stream* stream = resolve_stream(handle);
    REQUIRE(module->context == current && !module->is_destroyed && blocks > 0);
    order_after(module, stream), module->is_captured |= stream->is_capturing;
    read_arguments(stream, module->source, parameters);
    last_source = "// " + std::to_string(blocks) + " blocks, " + std::to_string(shared_bytes) + " bytes\n" + module->source)

static std::vector<int> list_architectures() {
    if (get_nvrtc_version() >= 13000) return {75, 80, 86, 89, 90, 100, 120};
    return {50, 60, 70, 75, 80, 86, 89, 90};
}

API(nvrtcVersion, (int* major, int* minor), *major = get_nvrtc_version() / 1000; *minor = get_nvrtc_version() / 10 % 100)
API(nvrtcGetNumSupportedArchs, (int* count), *count = list_architectures().size())
API(nvrtcGetSupportedArchs, (int* list), for (int architecture : list_architectures()) *list++ = architecture)
API(nvrtcCreateProgram, (std::string** program, const char* source, const char*, int, void*, void*),
    *program = new std::string(source))
API(nvrtcCompileProgram, (std::string*, int, const char**))
API(nvrtcGetCUBINSize, (std::string* program, size_t* size), *size = program->size() + 1)
API(nvrtcGetCUBIN, (std::string* program, char* image), strcpy(image, program->c_str()))
API(nvrtcDestroyProgram, (std::string** program), delete *program)

// The test's interface.

extern "C" void mock_block_stream(Stream* stream) {
    std::lock_guard<std::mutex> _(mutex);
    resolve_stream(stream)->blocked_epoch = epoch;
}

extern "C" void mock_unblock_streams() {
    std::lock_guard<std::mutex> _(mutex);
    epoch++;
}

// The number of calls of the functions whose names start with `prefix`.
extern "C" uint64_t mock_count_calls(const char* prefix) {
    std::lock_guard<std::mutex> _(mutex);
    uint64_t count = 0;
    for (auto [name, calls] : call_counts) count += strncmp((const char*)name, prefix, strlen(prefix)) ? 0 : calls;
    return count;
}

// The results of these two are valid until the next launch.
extern "C" const char* mock_get_last_source() { return last_source.c_str(); }
extern "C" const uint32_t* mock_get_last_arguments(size_t* len) {
    return *len = last_arguments.size(), last_arguments.data();
}
