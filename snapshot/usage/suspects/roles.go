package suspects

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/component-helpers/auth/rbac/validation"

	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

var (
	roles               = snapshot.API{Group: rbacv1.GroupName, Version: "v1", Resource: "roles"}
	clusterRoles        = snapshot.API{Group: rbacv1.GroupName, Version: "v1", Resource: "clusterroles"}
	roleBindings        = snapshot.API{Group: rbacv1.GroupName, Version: "v1", Resource: "rolebindings"}
	clusterRoleBindings = snapshot.API{Group: rbacv1.GroupName, Version: "v1", Resource: "clusterrolebindings"}
)

// everyone stands for any account's name or namespace.
const everyone = "*"

// grant is a role, with the accounts that are bound to it.
type grant struct {
	role     string
	rules    []rbacv1.PolicyRule
	accounts []snapshot.ObjectName
}

// listAll decodes a whole collection.
func listAll[T any, P interface {
	*T
	cluster.Message
}](ctx context.Context, client *cluster.Client, api snapshot.API, into *[]T) func() error {
	return func() error {
		err := client.List(ctx, cluster.Listing{API: api, Accept: cluster.Protobuf}, func(item cluster.Item) error {
			*into = append(*into, *new(T))
			return item.Decode(P(&(*into)[len(*into)-1]))
		})
		if err != nil {
			return fmt.Errorf("%s: %s", api.Resource, cluster.Reason(err))
		}
		return nil
	}
}

func readGrants(ctx context.Context, client *cluster.Client) (map[snapshot.ObjectName]*grant, error) {
	var (
		local          []rbacv1.Role
		global         []rbacv1.ClusterRole
		localBindings  []rbacv1.RoleBinding
		globalBindings []rbacv1.ClusterRoleBinding
		lists          errgroup.Group
	)
	lists.Go(listAll(ctx, client, roles, &local))
	lists.Go(listAll(ctx, client, clusterRoles, &global))
	lists.Go(listAll(ctx, client, roleBindings, &localBindings))
	lists.Go(listAll(ctx, client, clusterRoleBindings, &globalBindings))
	if err := lists.Wait(); err != nil {
		return nil, err
	}
	grants := map[snapshot.ObjectName]*grant{}
	for _, role := range local {
		grants[snapshot.ObjectName{Namespace: role.Namespace, Name: role.Name}] = &grant{role: "Role/" + role.Name, rules: role.Rules}
	}
	for _, role := range global {
		grants[snapshot.ObjectName{Name: role.Name}] = &grant{role: "ClusterRole/" + role.Name, rules: role.Rules}
	}
	for _, binding := range localBindings {
		bind(grants, binding.Namespace, binding.RoleRef, binding.Subjects)
	}
	for _, binding := range globalBindings {
		bind(grants, "", binding.RoleRef, binding.Subjects)
	}
	return grants, nil
}

func bind(grants map[snapshot.ObjectName]*grant, namespace string, role rbacv1.RoleRef, subjects []rbacv1.Subject) {
	name := snapshot.ObjectName{Name: role.Name}
	if role.Kind == "Role" {
		name.Namespace = namespace
	}
	for _, subject := range subjects {
		if account, is := accountOf(subject, namespace); is && grants[name] != nil {
			grants[name].accounts = append(grants[name].accounts, account)
		}
	}
}

// accountOf reports false for people and their groups.
func accountOf(subject rbacv1.Subject, bindingNamespace string) (snapshot.ObjectName, bool) {
	switch subject.Kind {
	case rbacv1.ServiceAccountKind:
		if subject.Namespace == "" {
			subject.Namespace = bindingNamespace
		}
		return snapshot.ObjectName{Namespace: subject.Namespace, Name: subject.Name}, true
	case rbacv1.UserKind:
		namespace, name, err := serviceaccount.SplitUsername(subject.Name)
		return snapshot.ObjectName{Namespace: namespace, Name: name}, err == nil
	}
	if subject.Name == serviceaccount.AllServiceAccountsGroup || subject.Name == user.AllAuthenticated {
		return snapshot.ObjectName{Namespace: everyone, Name: everyone}, true
	}
	namespace, isAccounts := strings.CutPrefix(subject.Name, serviceaccount.ServiceAccountGroupPrefix)
	return snapshot.ObjectName{Namespace: namespace, Name: everyone}, isAccounts
}

// match is how closely a rule names a resource.
type match int

const (
	byWildcard match = iota
	byGroup
	byResource
)

type candidate struct {
	snapshot.Suspect
	match match
}

func candidatesFor(calls Calls, grants map[snapshot.ObjectName]*grant) []*candidate {
	found := map[snapshot.ObjectName]*candidate{}
	for _, grant := range grants {
		if len(grant.accounts) == 0 {
			continue
		}
		for _, rule := range grant.rules {
			verbs := slices.DeleteFunc(slices.Clone(calls.Verbs), func(verb string) bool { return !allows(rule, calls.Resource, verb) })
			if len(verbs) == 0 {
				continue
			}
			for _, account := range grant.accounts {
				if found[account] == nil {
					found[account] = &candidate{ObjectName: account}
				}
				found[account].add(grant.role, matchOf(rule, calls.Resource), verbs)
			}
		}
	}
	return slices.Collect(maps.Values(found))
}

// add keeps only the roles that match most closely.
func (c *candidate) add(role string, how match, verbs []string) {
	c.Verbs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Verbs, verbs))))
	if how > c.match {
		c.match, c.Roles = how, nil
	}
	if how == c.match {
		c.Roles = slices.Compact(slices.Sorted(slices.Values(append(c.Roles, role))))
	}
}

// allows reports whether a rule permits a verb on any object of a resource. Counted calls include those on subresources.
func allows(rule rbacv1.PolicyRule, resource snapshot.ResourceID, verb string) bool {
	rule.ResourceNames = nil
	return slices.ContainsFunc([]string{"", "/status", "/scale"}, func(subresource string) bool {
		call := rbacv1.PolicyRule{
			APIGroups: []string{resource.Group}, Resources: []string{resource.Name + subresource}, Verbs: []string{verb},
		}
		covers, _ := validation.Covers([]rbacv1.PolicyRule{rule}, []rbacv1.PolicyRule{call})
		return covers
	})
}

func matchOf(rule rbacv1.PolicyRule, resource snapshot.ResourceID) match {
	switch {
	case slices.ContainsFunc(rule.Resources, func(name string) bool { return strings.HasPrefix(name+"/", resource.Name+"/") }):
		return byResource
	case slices.Contains(rule.APIGroups, resource.Group):
		return byGroup
	}
	return byWildcard
}
