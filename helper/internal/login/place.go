package login

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
)

// place gives each login its workspace, and returns the new list and the logins
// as named. The wanted name goes to the login that it fits, or else to the first.
func place(stored, logins []account.Account, wanted string) (all, placed []account.Account, err error) {
	if wanted != "" {
		holder := named(stored, wanted)
		fitting := max(0, slices.IndexFunc(logins, func(login account.Account) bool {
			if holder >= 0 {
				return sameTeam(stored[holder], login)
			}
			return cmp.Or(login.Name, ownName(login)) == wanted
		}))
		logins = slices.Concat(logins[fitting:fitting+1], logins[:fitting], logins[fitting+1:]) // that one first
	}
	for _, login := range logins {
		if login.Name, err = nameFor(stored, login, wanted); err != nil {
			return nil, nil, err
		}
		if i := named(stored, login.Name); i < 0 {
			stored = append(stored, login)
		} else {
			if namesOnlyOrganisation(login) {
				login.TeamID = cmp.Or(stored[i].TeamID, login.TeamID)
			}
			stored[i] = login
		}
		placed, wanted = append(placed, login), ""
	}
	return stored, placed, nil
}

// nameFor keeps an archive to one team, and unless told otherwise to one
// person, since it holds that person's DMs.
func nameFor(stored []account.Account, login account.Account, wanted string) (string, error) {
	if i := named(stored, wanted); i >= 0 {
		unclaimed := stored[i].Kind == account.Local && stored[i].TeamID == ""
		if !unclaimed && !sameTeam(stored[i], login) {
			return "", fault.New(fault.Invalid, "the name %s belongs to another workspace than %s", wanted, label(login)).
				Then("sign in again with another --workspace name, or with none")
		}
		return wanted, nil
	}
	for _, earlier := range stored {
		samePerson := earlier.UserID == "" || earlier.UserID == login.UserID
		if sameTeam(earlier, login) && samePerson && (wanted == "" || !earlier.SignedIn()) {
			return earlier.Name, nil
		}
	}
	base := cmp.Or(wanted, login.Name, ownName(login), "workspace")
	name := base
	for n := 2; named(stored, name) >= 0; n++ {
		name = fmt.Sprintf("%.50s-%d", base, n)
	}
	return name, nil
}

func sameTeam(earlier, login account.Account) bool {
	switch {
	case earlier.Kind == account.Demo || earlier.TeamID == "":
		return false
	case namesOnlyOrganisation(earlier) || namesOnlyOrganisation(login):
		return earlier.EnterpriseID == login.EnterpriseID
	}
	return earlier.TeamID == login.TeamID
}

func namesOnlyOrganisation(login account.Account) bool {
	return login.EnterpriseID != "" && login.TeamID == login.EnterpriseID
}

// ownName is the first part of the workspace's address, or else its title.
func ownName(login account.Account) string {
	subdomain, domain, _ := strings.Cut(login.Host(), ".")
	if !strings.Contains(domain, "slack") {
		subdomain = ""
	}
	for _, text := range []string{subdomain, login.TeamName, login.TeamID} {
		if name, err := account.CleanName(text); err == nil {
			return name
		}
	}
	return ""
}

func named(accounts []account.Account, name string) int {
	return slices.IndexFunc(accounts, func(a account.Account) bool { return a.Name == name })
}
