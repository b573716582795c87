"""Gives DuckDB's Python package `ip` and `ip_in`, as Python's `ipaddress` computes them."""

import ipaddress
import uuid

MAPPED_IPV4 = 0xFFFF << 32


def number(address):
    return int(address) | (MAPPED_IPV4 if address.version == 4 else 0)


def ip(text):
    try:
        return None if "%" in text else uuid.UUID(int=number(ipaddress.ip_address(text)))
    except (TypeError, ValueError):
        return None


def ip_in(text, written):
    if written is None:
        return None
    network, address = ipaddress.ip_network(written, strict=False), ip(text)
    return address and number(network[0]) <= address.int <= number(network[-1])


def add_ip_functions(connection):
    connection.create_function("ip", ip, ["VARCHAR"], "UUID", null_handling="special")
    connection.create_function("ip_in", ip_in, ["VARCHAR"] * 2, "BOOLEAN", null_handling="special")
