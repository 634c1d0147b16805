package export

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/convention"
)

// harnessCalls are the arguments that HPCAgent-Bench passes, worked out from its manifests. A tile is a bf16 one unless
// it has a type. After the bar come the scalars: a size is global, or local if it says so.
var harnessCalls = map[string]string{
	"adamw_zero": "exp_avg exp_avg_sq grad out param | " +
		"adam_eps:double beta1:double beta2:double lr:double max_grad_norm:double num_params:local step weight_decay:double",
	"all_to_all_transpose": "out x | cols rows",
	"causal_attention":     "K Q V out | batch_size embedding_dimension num_heads sequence_length:local",
	"contrastive_loss":     "image_embeds out text_embeds | batch_size:local embed_dim logit_scale:double",
	"conv2d_halo":          "conv_bias conv_weight out x | batch_size height:local in_channels out_channels width",
	"cross_entropy":        "out predictions targets:i64 | batch_size num_classes:local",
	"gemm_add_relu":        "bias gemm_bias gemm_weight out x | batch_size in_features:local out_features",
	"gemm_gn_swish": "gemm_bias gemm_weight group_norm_bias group_norm_weight multiply_weight out x | " +
		"batch_size group_norm_eps:double in_features num_groups out_features:local",
	"layer_norm":          "ln_bias ln_weight out x | batch_size dim1 dim2 features:local ln_eps:double",
	"matmul_gelu_softmax": "linear_bias linear_weight out x | batch_size in_features out_features:local",
	"matmul_large_k":      "A B out | K:local M N",
	"mlp_tp":              "linear1_bias linear1_weight linear2_bias linear2_weight out x | batch_size hidden_size:local input_size output_size",
	"moe_dispatch":        "expert_bias expert_weight gate_weight out x | model_dim num_experts num_tokens:local",
	"moe_router":          "out router_logits | capacity_factor:double num_experts num_tokens:local",
	"rmsnorm":             "out rms_weight x | hidden_size:local num_tokens rms_eps:double",
	"sdpa":                "K Q V out | batch_size embedding_dimension num_heads sequence_length:local",
	"softmax":             "out x | batch_size dim:local",
	"split_kv_decode":     "keys out query values | batch_size head_dim kv_length:local num_heads",
	"sync_batchnorm":      "bn_bias bn_weight out x | batch_size:local bn_eps:double channels height width",
	"vocab_embedding":     "embedding_table out token_ids:i64 | embedding_dim num_tokens:local vocab_size:local",
}

// callOf describes the arguments as harnessCalls does.
func callOf(t *testing.T, p *program.Program) string {
	t.Helper()
	declarations, err := Declarations(p)
	require.NoError(t, err)
	signature := convention.Of(p)
	require.Len(t, declarations, len(signature.Tensors)+len(signature.Scalars))
	var words []string
	for i, tensor := range signature.Tensors {
		assert.Equal(t, !tensor.IsOutput, strings.HasPrefix(declarations[i], "const "), declarations[i])
		words = append(words, strings.TrimSuffix(tensor.Name+":"+string(tensor.Type.DType), ":bf16"))
	}
	words = append(words, "|")
	for i, scalar := range signature.Scalars {
		word := scalar.Name
		if typ, _, _ := strings.Cut(declarations[len(signature.Tensors)+i], " "); typ != "int64_t" {
			word += ":" + typ
		}
		if scalar.Local != nil {
			word += ":local"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestExportsTakeWhatHPCAgentBenchPasses(t *testing.T) {
	paths, err := filepath.Glob("../../../testdata/hpcagent/*.yaml")
	require.NoError(t, err)
	got := map[string]string{}
	for _, path := range paths {
		p := load(t, path)
		got[strings.TrimSuffix(strings.TrimPrefix(convention.Of(p).Symbol, "dist_"), "_mpi")] = callOf(t, p)
	}
	assert.Equal(t, harnessCalls, got)
}

func TestASecondNameOfASizeCountsAsThatSize(t *testing.T) {
	for cols, want := range map[string]string{"n": "out x | n", "n + 1": "out x | n:local"} {
		p, err := check.Source("r.yaml", []byte(`cclgen: 1
name: square
sizes: {n: 4}
fixed: {cols: `+cols+`}
inputs:
  x: {dtype: bf16, shape: [n, cols], split: n}
outputs:
  out: {dtype: bf16, shape: [n, cols], split: n}
steps:
  out: x + 1
`))
		require.NoError(t, err)
		assert.Equal(t, want, callOf(t, p), cols)
	}
}
