#!/bin/sh
# Run a command beside a throw-away single-node Slurm:   tests/workflow/with_slurm.sh COMMAND...
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
# It all lives in namespaces of its own: loopback is the only network, and the daemons end with the command.
set -eu
if [ -z "${SLURM_HOME:-}" ]; then
    SLURM_HOME=$(mktemp -d)
    export SLURM_HOME
    trap 'rm -rf "$SLURM_HOME"' EXIT
    unshare --net --uts --pid --fork --mount-proc --kill-child "$0" "$@"
    exit
fi

hostname localhost
ip link set lo up
# With 127.0.0.1 alone, the resolver takes the machine to have no IPv4.
ip address add 127.0.0.2/8 dev lo

chmod 755 "$SLURM_HOME"
mkdir "$SLURM_HOME/state" "$SLURM_HOME/spool"
mungekey --create --keyfile "$SLURM_HOME/munge.key"
munged --key-file "$SLURM_HOME/munge.key" --socket "$SLURM_HOME/munge.socket" \
    --pid-file "$SLURM_HOME/munge.pid" --log-file "$SLURM_HOME/munge.log" --seed-file "$SLURM_HOME/munge.seed"

export SLURM_CONF="$SLURM_HOME/slurm.conf"
cat > "$SLURM_CONF" <<CONF
ClusterName=smallwood
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$SLURM_HOME/munge.socket
SlurmUser=root
StateSaveLocation=$SLURM_HOME/state
SlurmdSpoolDir=$SLURM_HOME/spool
SlurmctldPidFile=$SLURM_HOME/slurmctld.pid
SlurmdPidFile=$SLURM_HOME/slurmd.pid
SlurmctldLogFile=$SLURM_HOME/slurmctld.log
SlurmdLogFile=$SLURM_HOME/slurmd.log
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
        cat "$SLURM_HOME"/*.log >&2
        exit 1
    fi
    sleep 1
done
"$@"
