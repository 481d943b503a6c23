cmake_minimum_required(VERSION 3.18)
project(waves C)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_executable(waves main.c field.c)
target_link_libraries(waves m)

find_package(gpuloop REQUIRED)
gpuloop_enable(waves)
