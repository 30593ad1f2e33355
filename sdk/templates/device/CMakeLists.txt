cmake_minimum_required(VERSION 3.25)
project(acme LANGUAGES C)

find_package(opdock REQUIRED)

opdock_add_plugin(acme SOURCES device.c)
