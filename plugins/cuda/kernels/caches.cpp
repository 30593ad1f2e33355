#include "../plan_caches.hpp"

OPDOCK_REGISTER(registrar) {
  opdock::gpu::add_product_plans(registrar);
  opdock::gpu::add_convolution_plans(registrar);
}
