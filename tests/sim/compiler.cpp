/* NVRTC and the driver's modules. The host's compiler makes a shared library of the source, which
 * stands for the image. Grids have one dimension, and kernels no shared memory. */
#include "streams.h"

#include <cuda.h>
#include <dlfcn.h>
#include <filesystem>
#include <fstream>
#include <hardware.cuh>
#include <simulator.h>
#include <sstream>
#include <string>
#include <vector>

using namespace sim;

namespace
{

/* For each name expression, the library exports an entry like this. */
constexpr char prelude[] = R"(
#include <kernel_language.h>
template <class... P> struct sim_sizes { static constexpr size_t of[] = {sizeof(P)..., 0}; };
template <class... P, size_t... k>
void sim_call(void (*kernel)(P...), void **values, std::index_sequence<k...>)
{
    kernel(*static_cast<std::remove_cv_t<P> *>(values[k])...);
}
struct sim_entry { void *kernel; void (*call)(void *, void **); const size_t *sizes; };
template <class... P> sim_entry sim_entry_of(void (*kernel)(P...))
{
    return {(void *)kernel, [](void *f, void **values) {
        sim_call((void (*)(P...))f, values, std::index_sequence_for<P...>()); }, sim_sizes<P...>::of};
}
#line 1 "source"
)";

struct Program {
    std::string text, log;
    std::vector<std::string> names;
    void *library;
};

int compilations, loads;

} // namespace

struct CUfunc_st {
    void *kernel;
    void (*call)(void *kernel, void **values);
    const size_t *sizes; /* ended by 0 */
};

namespace
{

CUfunc_st *entry_at(void *library, size_t index)
{
    return static_cast<CUfunc_st *>(dlsym(library, ("sim_entry_" + std::to_string(index)).c_str()));
}

const char *symbol_of(const CUfunc_st *entry)
{
    Dl_info found;
    return dladdr(entry->kernel, &found) ? found.dli_sname : nullptr;
}

/* Of NVRTC's options, only definitions mean anything here. */
void write_source(const Program &program, const std::vector<std::string> &options,
                  const std::string &path)
{
    std::ofstream file(path);
    for (std::string option : options)
        if (option.rfind("-D", 0) == 0) {
            std::replace(option.begin(), option.end(), '=', ' ');
            file << "#define " << option.substr(2) << "\n";
        }
    file << "#include <utility>" << prelude << program.text;
    for (size_t k = 0; k < program.names.size(); k++)
        file << "sim_entry sim_entry_" << k << " = sim_entry_of(&" << program.names[k] << ");\n";
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

enum { NVRTC_SUCCESS = 0, NVRTC_ERROR_COMPILATION = 6 };

int nvrtcCreateProgram(Program **program, const char *text, const char *, int, const char *const *,
                       const char *const *)
{
    *program = new Program{text, {}, {}, nullptr};
    return NVRTC_SUCCESS;
}

int nvrtcDestroyProgram(Program **program)
{
    delete *program;
    return NVRTC_SUCCESS;
}

int nvrtcAddNameExpression(Program *program, const char *name)
{
    program->names.emplace_back(name);
    return NVRTC_SUCCESS;
}

int nvrtcCompileProgram(Program *program, int count, const char *const *options)
{
    std::string folder = std::filesystem::temp_directory_path() / "lapilli-kernel-XXXXXX";
    if (!mkdtemp(folder.data()))
        fault("cannot make %s", folder.c_str());
    write_source(*program, {options, options + count}, folder + "/kernel.cpp");
    Dl_info self; /* the kernel needs its threadIdx */
    dladdr(&compilations, &self);
    const std::string command = "cd '" + folder + "' && " COMPILE_KERNEL " kernel.cpp " +
                                std::filesystem::absolute(self.dli_fname).string() +
                                " -o kernel.so 2>log";
    if (std::system(command.c_str()) == 0) /* NOLINT(cert-env33-c): the compiler is a program */
        program->library = dlopen((folder + "/kernel.so").c_str(), RTLD_NOW | RTLD_LOCAL);
    std::ostringstream log;
    log << std::ifstream(folder + "/log").rdbuf();
    program->log = log.str();
    std::filesystem::remove_all(folder);
    Lock lock(mutex);
    compilations++;
    return program->library ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

int nvrtcGetProgramLogSize(Program *program, size_t *size)
{
    *size = program->log.size() + 1;
    return NVRTC_SUCCESS;
}

int nvrtcGetProgramLog(Program *program, char *log)
{
    std::copy_n(program->log.c_str(), program->log.size() + 1, log);
    return NVRTC_SUCCESS;
}

int nvrtcGetLoweredName(Program *program, const char *name, const char **lowered)
{
    const auto &names = program->names;
    const size_t index = std::find(names.begin(), names.end(), name) - names.begin();
    *lowered = symbol_of(entry_at(program->library, index));
    return NVRTC_SUCCESS;
}

int nvrtcGetCUBINSize(Program *, size_t *size)
{
    *size = sizeof(void *);
    return NVRTC_SUCCESS;
}

int nvrtcGetCUBIN(Program *program, char *image)
{
    std::memcpy(image, &program->library, sizeof(void *));
    return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(int)
{
    return "NVRTC_ERROR_COMPILATION";
}
}
#pragma GCC visibility pop

int sim_compilations()
{
    Lock lock(mutex);
    return compilations;
}

int sim_module_loads()
{
    Lock lock(mutex);
    return loads;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER_DRIVER();
    if (current_device() < 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    *module = *static_cast<const CUmodule *>(image);
    loads++;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule)
{
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *symbol)
{
    for (size_t k = 0; (*function = entry_at(module, k)); k++)
        if (std::strcmp(symbol_of(*function), symbol) == 0)
            return CUDA_SUCCESS;
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction)
{
    *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int)
{
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z,
                        unsigned shared_bytes, CUstream stream, void **values, void **)
{
    if (blocks_y != 1 || blocks_z != 1 || threads_y != 1 || threads_z != 1)
        fault("only grids along x are simulated");
    struct Arguments {
        std::vector<std::vector<char>> copies;
        std::vector<void *> addresses;
    };
    auto kept = std::make_shared<Arguments>();
    for (size_t k = 0; function->sizes[k]; k++) {
        const char *value = static_cast<char *>(values[k]);
        kept->addresses.push_back(
            kept->copies.emplace_back(value, value + function->sizes[k]).data());
    }
    return CUresult(launch_grid([=] { function->call(function->kernel, kept->addresses.data()); },
                                function->kernel, Residence::any, blocks, threads, shared_bytes,
                                stream));
}
