#!/bin/busybox sh
# SPDX-License-Identifier: MIT OR GPL-2.0-only
# shellcheck shell=dash
# A guest's first process: mounts the host's files, then obeys the second serial line.
/bin/busybox --install -s /bin
mkdir -p /dev /proc /sys /run /host
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t tmpfs -o mode=1777 run /run
mkdir /dev/pts /dev/shm /run/bin
mount -t devpts pts /dev/pts
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
cp /bin/busybox /run/bin/
/run/bin/busybox --install -s /run/bin
ip link set lo up

for module in /modules/*; do
    insmod "$module"
done
mount -t 9p -o trans=virtio,version=9p2000.L,ro,cache=loose,msize=512000 host /host
if [ -e /dev/vda ]; then
    mkdir /run/disk && mount -t ext4 /dev/vda /run/disk
fi
if [ -e /sys/class/net/eth0 ]; then
    ip address add 10.0.2.15/24 dev eth0 && ip link set eth0 up
fi
for directory in dev proc sys run; do
    mount -o rbind "/$directory" "/host/$directory"
done

obey() {
    export PATH=/usr/sbin:/usr/bin:/sbin:/bin:/run/bin TMPDIR=/run HOME=/run TERM=dumb
    exec </dev/ttyS1 >/dev/ttyS1 2>&1
    stty raw -echo 115200
    echo "guest ready"
    # Given a pipe, the shell is not interactive. cat would splice, and hold the pipe locked.
    tee | sh
}

# The kernel option system_root=DIRECTORY also boots the system in that directory of the host's.
# If the disk has a directory etc, that is the system's /etc.
if [ "${system_root-}" ]; then
    obey &
    mkdir /system
    mount -o bind "/host$system_root" /system
    [ ! -d /run/disk/etc ] || mount -o bind /run/disk/etc /system/etc
    cd /system && mount -o move . / && exec chroot . /lib/systemd/systemd
else
    obey
fi
