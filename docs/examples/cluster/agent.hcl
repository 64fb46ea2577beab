# What every agent of a local cluster shares. Nothing here reaches beyond the cluster.
disable_update_check = true
log_level            = "WARN"

# raw_exec runs any command that it is given, and a box with an open network reaches this machine.
acl {
  enabled = true
}

consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}

client {
  options = {
    # These ask cloud metadata addresses, and servers that may be on this machine.
    "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
    "driver.allowlist"     = "raw_exec"
  }
}

# pcc holds a connection open for each running command, and all come from one address.
limits {
  http_max_conns_per_client = 0
}

plugin "raw_exec" {
  config {
    enabled = true
  }
}
