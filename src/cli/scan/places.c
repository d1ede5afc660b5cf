// SPDX-License-Identifier: MIT OR GPL-2.0-only
#include "places.h"

#include "cli/io/report.h"

#include <fnmatch.h>

static const char *const usual_places[] = {
    "/etc",
    "/usr/local/etc",
    "/opt/*/{etc,conf,ssl,certs}",
    "{/root,/home/*,/var/lib/*}/{.ssh,.acme.sh}",
    "{/root,/home/*,/var/lib/*,/var/lib/postgresql/*/*}/*.{key,pem,p12,pfx}",
    "/var/lib/{acme,caddy,dehydrated,dkim,kubelet/pki,puppet/ssl,rspamd/dkim}",
};

#define ACCEPT "accept it, or keep it on another machine"

/* The first row that matches counts. */
static const struct rr_key_user users[] = {
    {"/etc/ssh/regrsa_rescue_key", "the rescue sshd", RR_NEEDED_WHILE_LOCKED,
     "it lets you in while the machine is locked"},
    {"/var/lib/dkms/mok.key", "DKMS", RR_NEEDED_WHILE_LOCKED,
     "it signs regrsa's own module for each new kernel"},
    {"*/ssh/ssh_host_*_key", "sshd", RR_TAKES_SEALED_KEY,
     "sshd needs \"systemctl enable --now regrsa-ssh-agent\" first"},
    {"*/.ssh/*", "ssh", RR_TAKES_SEALED_KEY, "ssh then needs \"regrsa ssh-agent\""},
    {"*/letsencrypt/accounts/*", "certbot", RR_NEEDS_CLEAR_KEY,
     "accept it; it is the key of the account, not of a site"},
    {"*/letsencrypt/*", "certbot", RR_NEEDS_CLEAR_KEY,
     "it writes a clear key at each renewal, so follow the manual's recipe for certbot"},
    {"*/.acme.sh/*", "acme.sh", RR_NEEDS_CLEAR_KEY,
     "have it sign the request of a sealed key, with --signcsr"},
    {"*/dkimkeys/*", "OpenDKIM", RR_NEEDS_CLEAR_KEY, ACCEPT},
    {"*/opendkim/*", "OpenDKIM", RR_NEEDS_CLEAR_KEY, ACCEPT},
    {"*/wireguard/*", "WireGuard", RR_NEEDS_CLEAR_KEY, "accept it"},
    {"*/exim4/*", "Exim", RR_NEEDS_CLEAR_KEY, "accept it; Debian builds Exim with GnuTLS"},
    {"*/cups/ssl/*", "CUPS", RR_NEEDS_CLEAR_KEY, "accept it; Debian builds CUPS with GnuTLS"},
    {"*/caddy/*", "Caddy", RR_NEEDS_CLEAR_KEY, ACCEPT},
    {"*/traefik/*", "Traefik", RR_NEEDS_CLEAR_KEY, ACCEPT},
    {"*/etc/docker/*", "Docker", RR_NEEDS_CLEAR_KEY, ACCEPT},
    {"*/kubernetes/*", "Kubernetes", RR_NEEDS_CLEAR_KEY, ACCEPT},
    {"*/kubelet/*", "Kubernetes", RR_NEEDS_CLEAR_KEY, ACCEPT},
    {"*/puppet/ssl/*", "Puppet", RR_NEEDS_CLEAR_KEY, ACCEPT},
    {"*/knot/*", "Knot DNS", RR_NEEDS_CLEAR_KEY,
     "import it to the key directory, and use the PKCS#11 module"},
};

bool rr_find_usual_places(glob_t *places)
{
    *places = (glob_t){0};
    for (size_t i = 0; i < sizeof usual_places / sizeof *usual_places; i++)
        if (glob(usual_places[i], GLOB_BRACE | GLOB_APPEND, NULL, places) == GLOB_NOSPACE)
            return rr_refuse(NULL, "cannot list the usual places: out of memory");
    return true;
}

const struct rr_key_user *rr_find_key_user(const char *real_path)
{
    for (size_t i = 0; i < sizeof users / sizeof *users; i++)
        if (fnmatch(users[i].pattern, real_path, 0) == 0)
            return &users[i];
    return NULL;
}
