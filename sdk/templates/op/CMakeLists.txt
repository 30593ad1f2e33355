cmake_minimum_required(VERSION 3.25)
project(acme VERSION 0.1.0 LANGUAGES CXX)

find_package(opdock REQUIRED)

opdock_add_plugin(acme OPS ops.yaml)
