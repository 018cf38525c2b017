"""The type of Hive's key=value folders."""

from sqltopn.stores.base import Partitions

__all__ = ["Partitions"]
