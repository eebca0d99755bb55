package cli

import (
	"github.com/spf13/cobra"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
)

func (p *program) rbacCommand() *cobra.Command {
	var helm bool
	cmd := &cobra.Command{
		Use:   "rbac",
		Short: "Print the least ClusterRole that can scan this cluster",
		Long: `Print the least ClusterRole that can scan this cluster.

It names each resource that is served now, so print it again after installing CRDs.
Without --helm it cannot read Secrets; scan with --skip helm then.`,
		Example: `  recorder rbac --helm | kubectl apply -f -
  kubectl create clusterrolebinding recorder --clusterrole recorder --serviceaccount ci:recorder`,
		Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := p.connect()
			if err != nil {
				return err
			}
			surface, err := client.Discover(cmd.Context())
			if err != nil {
				return err
			}
			format := render.YAML
			if p.settings.Output == render.JSON {
				format = render.JSON
			}
			return render.Data(p.Out, format, app.LeastRole(surface, helm))
		},
	}
	cmd.Flags().BoolVar(&helm, "helm", false, "also allow listing Secrets, where Helm keeps its releases")
	return cmd
}
