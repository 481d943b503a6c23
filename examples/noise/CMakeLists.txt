cmake_minimum_required(VERSION 3.18)
project(noise C)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_executable(noise main.c field.c)
target_link_libraries(noise m)

find_package(gpuloop REQUIRED)
gpuloop_enable(noise)
