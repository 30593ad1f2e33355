cmake_minimum_required(VERSION 3.25)
project(acme VERSION 0.1.0 LANGUAGES CXX)

find_package(opdock REQUIRED)

# SERVES names each op that has a kernel here. A discovered plugin is loaded when one of them is first called.
opdock_add_plugin(acme KERNELS kernel.cpp SERVES relu)
