"""The arguments of a checking case, as opdock takes them."""

import opdock
from opcases import Array


def on_device(value, device):
    if isinstance(value, list):
        return [on_device(each, device) for each in value]
    if not isinstance(value, Array):
        return value
    if value.layout == opdock.strided:
        return opdock.from_dlpack(value).to(device)
    constructor = opdock.sparse_csr_tensor if value.layout == opdock.sparse_csr else opdock.sparse_coo_tensor
    return constructor(*map(opdock.from_dlpack, value.parts), value.shape).to(device)
