#!/bin/sh
# usage: unshare --net --uts --mount two_hosts.sh COMMAND...
# Runs the command on host alpha, which reaches host beta through ./remote-shell and nothing else.
set -eu

hostname alpha
printf '127.0.0.1 localhost\n10.99.0.1 alpha\n10.99.0.2 beta\n' >hosts
mount --bind hosts /etc/hosts
# /sys shows the network devices of the namespace that mounted it.
mount -t sysfs sysfs /sys
mkfifo beta-is-up
unshare --net --uts --mount sh -c 'hostname beta; mount -t sysfs sysfs /sys; echo >beta-is-up; exec sleep 600' >/dev/null 2>&1 &
beta=$!
trap 'kill "$beta"' EXIT
read -r _ <beta-is-up

ip link add wire type veth peer name wire netns "$beta"
configure='link set lo up\naddress add %s/24 dev wire\nlink set wire up\n'
# shellcheck disable=SC2059 # It is a format.
{
    printf "$configure" 10.99.0.1 | ip -batch -
    printf "$configure" 10.99.0.2 | nsenter --target "$beta" --net ip -batch -
}

until grep -qx up /sys/class/net/wire/operstate &&
    nsenter --target "$beta" --net --mount grep -qx up /sys/class/net/wire/operstate; do
    sleep 0.1
done

# As with ssh, a server outside the job starts the command, so no variable or preload follows it there.
mkfifo requests
cat >remote-shell <<SHELL
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
shift
printf '%s\n' "\$*" >"$PWD/requests"
timeout 120 cat "$PWD/beta-is-up" >/dev/null
SHELL
chmod +x remote-shell
(
    request=$(cat requests)
    env -i PATH="$PATH" HOME=/ nsenter --target "$beta" --net --uts --mount sh -c "$request" || true
    echo >beta-is-up
) >beta.log 2>&1 &
server=$!
trap 'kill "$beta" "$server" 2>/dev/null || true' EXIT
"$@"
