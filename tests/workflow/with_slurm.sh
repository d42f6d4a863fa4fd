#!/bin/sh
# Run a command beside a throw-away single-node Slurm:   tests/workflow/with_slurm.sh COMMAND...
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
# It all lives in namespaces of its own: loopback is the only network, and the daemons end with the command.
set -eu
if [ -z "${CLUSTER:-}" ]; then
    CLUSTER=$(mktemp -d)
    export CLUSTER
    trap 'rm -rf "$CLUSTER"' EXIT
    unshare --mount --net --uts --pid --fork --mount-proc --kill-child "$0" "$@"
    exit
fi

hostname localhost
ip link set lo up
# With 127.0.0.1 alone, the resolver takes the machine to have no IPv4.
ip address add 127.0.0.2/8 dev lo

chmod 755 "$CLUSTER"
mkdir "$CLUSTER/state" "$CLUSTER/spool"
mungekey --create --keyfile "$CLUSTER/munge.key"
munged --key-file "$CLUSTER/munge.key" --socket "$CLUSTER/munge.socket" \
    --pid-file "$CLUSTER/munge.pid" --log-file "$CLUSTER/munge.log" --seed-file "$CLUSTER/munge.seed"

# Snakemake drops SLURM_CONF inside a job, so the config has to be in its usual place.
mount --bind "$CLUSTER" /etc/slurm
cat > /etc/slurm/slurm.conf <<CONF
ClusterName=smallwood
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$CLUSTER/munge.socket
SlurmUser=root
StateSaveLocation=$CLUSTER/state
SlurmdSpoolDir=$CLUSTER/spool
SlurmctldPidFile=$CLUSTER/slurmctld.pid
SlurmdPidFile=$CLUSTER/slurmd.pid
SlurmctldLogFile=$CLUSTER/slurmctld.log
SlurmdLogFile=$CLUSTER/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MinJobAge=3600
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
PartitionName=main Nodes=localhost Default=YES State=UP
CONF
slurmctld
slurmd

tries=0
until [ "$(sinfo --noheader --format %t)" = idle ]; do
    tries=$((tries + 1))
    if [ "$tries" -gt 60 ]; then
        cat "$CLUSTER"/*.log >&2
        exit 1
    fi
    sleep 1
done
"$@"
