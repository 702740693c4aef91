#!/usr/bin/env bats
# Each cloud's profile against mocks: what must be blocked is, and what must keep working does.
load ../lab/lab
load guard

# Addresses that some cloud guards, then those that none may.
GUARDABLE=(fd00:ec2::254 168.63.129.16 fd20:ce::254 fd00:c1::a9fe:a9fe 100.100.100.200 169.254.42.42 fd00:42::42
	fd00:a9fe:a9fe::1)
NEEDED=(169.254.170.23 fd00:ec2::23 169.254.169.253 169.254.169.123 169.254.10.10 169.254.0.2 169.254.2.2 169.254.20.10)

setup_file() {
	local address
	guard_up
	for address in "${GUARDABLE[@]:1}" "${NEEDED[@]}"; do mock_add "$address"; done
	# The machine's own DMI is hidden, and its other classes with it.
	on_node sh -c 'mount -t tmpfs tmpfs /sys/class'
}

teardown() { guard_reset; }

# boot_on FILE TEXT [OPTION...]: starts the agent on a machine with this DMI.
boot_on() {
	on_node sh -c "rm -rf /sys/class/dmi && mkdir -p /sys/class/dmi/id && echo '$2' >/sys/class/dmi/id/$1"
	agent_start "${@:3}"
}

# expect_profile NAME ADDRESS...: a tenant's packets arrive at all of the mock's addresses but these.
expect_profile() {
	agent_status_is .cloud "$1"
	mock_reset
	# shellcheck disable=SC2016
	expect "$(in_pod tenant/web bash -c 'for address; do lab-send udp "$address" 80 >/dev/null; done
		lab-cloud exec nft list table inet mock >/run/counted
		for address; do grep -q " $address counter\|	$address counter" /run/counted || echo "$address"; done' \
		- "$MOCK4" "${GUARDABLE[@]}" "${NEEDED[@]}" | xargs)" = "$MOCK4${2:+ ${*:2}}"
	expect_served kube-system/cloud-driver "${2:-$MOCK4}"
}

# proxy_on_node: as GKE and kube2iam do it.
proxy_on_node() {
	job_start proxy lab-mock 988
	wait_for grep -q listening "$LAB_STATE/log/proxy.log"
	on_node nft -f - <<END
table ip proxy {
	chain pods { type nat hook prerouting priority dstnat; ip daddr $MOCK4 tcp dport 80 dnat to $NODE4:988; }
}
END
}

@test "AWS: IPv6 is guarded beside Pod Identity" {
	boot_on bios_vendor 'Amazon EC2'
	expect_profile aws fd00:ec2::254
	expect_served tenant/web fd00:ec2::23 80
	expect_served tenant/web 169.254.170.23 80
}

@test "Azure: WireServer's two ports are guarded beside its DNS" {
	boot_on chassis_asset_tag 7783-7084-3265-9085-8269-3286-77
	expect_profile azure 168.63.129.16
	run ! in_pod tenant/web lab-client get 168.63.129.16 32526
	run ! in_pod tenant/host lab-client get 168.63.129.16 80
	expect "$(mock_count 168.63.129.16 32526)" -eq 0
	expect_served kube-system/cloud-driver 168.63.129.16 32526
	expect_served tenant/web 168.63.129.16 53
	on_node lab-client get 168.63.129.16 32526
}

@test "Azure's and Google's health probes, which come from a guarded address, are answered" {
	boot_on chassis_asset_tag 7783-7084-3265-9085-8269-3286-77
	job_start balanced lab-pod exec tenant/host lab-mock 8080
	job_start health lab-mock 10256
	wait_for in_cloud curl -sf --max-time 5 --interface 168.63.129.16 --local-port 50000-50100 "http://$NODE4:8080/"
	wait_for in_cloud curl -sf --max-time 5 --interface "$MOCK4" "http://$NODE4:10256/"
	agent_status_is '[.stray, (.pods[], .unattributed | .denied[])] | add' 0
	jobs_stop balanced health
}

@test "Google: pods reach the node's proxy, and nothing else" {
	proxy_on_node
	boot_on product_name 'Google Compute Engine'
	expect_profile google fd20:ce::254
	mock_reset
	expect_served tenant/web "$MOCK4" 80
	expect "$(mock_count "$MOCK4")" -eq 0
	run ! in_pod tenant/web lab-send tcp "$MOCK4" 81
	expect "$(mock_count "$MOCK4")" -eq 0
	expect_blocked tenant/host
	expect "$(denied tenant/host refuse)" -eq 1
	# Without the proxy's rule, the fence alone holds.
	on_node nft delete table ip proxy
	expect_blocked tenant/web
	job_stop proxy
}

@test "a proxy such as kube2iam is declared with a flag" {
	proxy_on_node
	boot_on sys_vendor 'Amazon EC2' --metadata-proxy on
	expect_served tenant/web "$MOCK4" 80
	expect "$(mock_count "$MOCK4")" -eq 0
	on_node nft delete table ip proxy
	job_stop proxy
}

@test "Oracle" {
	boot_on chassis_asset_tag OracleCloud.com
	expect_profile oracle fd00:c1::a9fe:a9fe
}

@test "Alibaba" {
	boot_on product_name 'Alibaba Cloud ECS'
	expect_profile alibaba 100.100.100.200
}

@test "Scaleway" {
	boot_on sys_vendor Scaleway
	expect_profile scaleway 169.254.42.42 fd00:42::42
}

@test "Linode, chosen by the flag" {
	boot_on sys_vendor Scaleway --cloud linode
	expect_profile linode fd00:a9fe:a9fe::1
}

@test "Hetzner and OpenStack: a link-local address is guarded, and no pod's veth is taken for an uplink" {
	local url='http://[fe80::a9fe:a9fe%25eth0]:82/'
	in_cloud ip address add fe80::a9fe:a9fe/64 dev eth0 nodad
	wait_for in_pod tenant/host curl -sf "$url"
	boot_on product_name 'OpenStack Nova'
	expect_profile openstack
	job_stop agent
	boot_on sys_vendor Hetzner
	agent_status_is '.cloud + " " + ([.uplinks[].name] | join(" "))' 'hetzner eth0'
	on_node ip neighbour flush dev eth0
	on_node curl -sf --max-time 10 "$url"
	run -7 in_pod tenant/host curl -sf "$url"
	in_pod tenant/host bash -c 'echo >/dev/udp/fe80::a9fe:a9fe%eth0/80' || true
	expect "$(denied tenant/host refuse)" -eq 2
}

@test "an unknown machine gets only the addresses that can be nobody else's" {
	boot_on sys_vendor 'Some Vendor'
	expect_profile unknown fd00:ec2::254 fd20:ce::254 fd00:c1::a9fe:a9fe fd00:a9fe:a9fe::1
}
