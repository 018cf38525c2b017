-- Leave extensions nowhere to be installed, and keep users' SQL from changing that.
-- free: the settings that have nothing to do with extensions.
SET extension_directories = ['/dev/null/extensions'];
SET allowed_configs = $free;
SET lock_configuration = true
