# The target `openblas`, whose users include "openblas.h".
find_library(OPENBLAS_LIBRARY openblas REQUIRED)
add_library(openblas INTERFACE)
target_link_libraries(openblas INTERFACE ${OPENBLAS_LIBRARY})
target_include_directories(openblas INTERFACE ${PROJECT_SOURCE_DIR}/src/backend/cpu)
